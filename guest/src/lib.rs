//! Jobwright's core: every Job, CronJob and TTL decision, as pure functions.
//!
//! The crate builds natively, for tests, and as the WebAssembly component that the host runs. It has no
//! clock, no randomness and no memory between calls.

pub mod cronjob;
pub mod explain;
pub mod job;
pub mod orphan;

use jobwright_wit::{CronjobInput, Decision, ExplainInput, Guest, JobInput, OrphanInput};

/// The core, as the contract's interface.
pub struct Core;

impl Guest for Core {
    fn job(input: JobInput) -> Result<Decision, String> {
        job::decide(&input).map_err(|error| error.to_string())
    }

    fn cronjob(input: CronjobInput) -> Result<Decision, String> {
        cronjob::decide(&input).map_err(|error| error.to_string())
    }

    fn orphan(input: OrphanInput) -> Result<Decision, String> {
        orphan::decide(&input).map_err(|error| error.to_string())
    }

    fn explain(input: ExplainInput) -> Result<String, String> {
        explain::explain(&input).map_err(|error| error.to_string())
    }
}

#[cfg(all(target_arch = "wasm32", feature = "export"))]
#[allow(unsafe_code, reason = "generated from the canonical ABI")]
mod export {
    use super::Core;
    jobwright_wit::export_core!(Core);
}
