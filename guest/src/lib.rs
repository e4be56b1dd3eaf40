//! Jobwright's core: every Job, CronJob and TTL decision, as pure functions.
//!
//! The crate builds natively, for tests, and as the WebAssembly component that the host runs. It has no
//! clock, no randomness and no memory between calls.

mod api;
mod clock;
mod cronjob;
mod explain;
mod job;
mod options;
mod orphan;
mod plan;
mod plugins;
mod records;
mod schedule;
mod text;
mod time;

use jobwright_wit::{CronjobInput, Decision, ExplainInput, Guest, JobInput, OrphanInput};

use crate::plan::{Error, into_decision};

/// The core, as the contract's interface.
pub struct Core;

impl Guest for Core {
    fn job(input: JobInput) -> Result<Decision, String> {
        into_decision(job::plan(&input))
    }

    fn cronjob(input: CronjobInput) -> Result<Decision, String> {
        into_decision(cronjob::plan(&input))
    }

    fn orphan(input: OrphanInput) -> Result<Decision, String> {
        into_decision(orphan::plan(&input))
    }

    fn explain(input: ExplainInput) -> Result<String, String> {
        explain::answer(&input).map_err(|error| error.to_string())
    }
}

#[cfg(all(target_arch = "wasm32", feature = "export"))]
#[allow(unsafe_code, reason = "generated from the canonical ABI")]
mod export {
    use super::Core;
    jobwright_wit::export_core!(Core);

    /// Quicker than the standard library's.
    #[global_allocator]
    static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
}
