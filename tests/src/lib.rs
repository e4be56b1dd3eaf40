//! A real control plane with a stand-in kubelet, and the tests that run on it.

pub mod api;
pub mod audit;
pub mod control_plane;
pub mod credentials;
pub mod inputs;
pub mod play;
pub mod process;
pub mod programs;
pub mod suite;
pub mod wait;
