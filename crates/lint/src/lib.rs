//! Finds what is wrong or risky in Job and CronJob manifests, with the line of each.
//!
//! It has no check of a Job's meaning. `jobwright-scenario` says what the API server would refuse, and the core and the
//! plugins say the rest. It does no I/O, so the command and the playground's editor give the same findings.

mod batch;
mod finding;
mod input;
mod subject;

pub use finding::{Finding, Report};
pub use input::{Input, Settings};
