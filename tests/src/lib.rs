//! Real control planes, with a stand-in kubelet or a real one, and the tests that run on them.

pub mod api;
pub mod audit;
pub mod control_plane;
pub mod credentials;
pub mod inputs;
pub mod node;
pub mod play;
pub mod process;
pub mod programs;
pub mod receiver;
pub mod suite;
pub mod wait;
