//! `explain` and the small commands, run as a user would run them.

mod handover;
mod logs;
mod offline;
mod rig;
mod scale;
mod stock;
mod wait;
