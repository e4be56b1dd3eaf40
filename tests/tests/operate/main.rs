//! Operating the controller: starting it, its faults, its election, installing it and removing it.

mod drain;
mod election;
mod faults;
mod install;
mod monitoring;
mod proxy;
mod reapply;
mod rig;
mod startup;
mod terminal;
mod workload;
