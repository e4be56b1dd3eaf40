//! The real core with one bug added, to try `jobwright core diff` and `jobwright core upgrade` on.
//!
//! It assigns `status.terminating` before it looks for changes, so a change to that field alone is never written.
//! When a Job's last terminating pods go, the count stays where it was.

use jobwright_guest::Core;
use jobwright_wit::{Action, CronjobInput, Decision, ExplainInput, Guest, JobInput, OrphanInput, StatusWrite};
use serde_json::Value;

pub struct StaleCounter;

impl Guest for StaleCounter {
    fn job(input: JobInput) -> Result<Decision, String> {
        let job: Value = serde_json::from_str(&input.job.object).map_err(|error| error.to_string())?;
        let mut decision = Core::job(input)?;
        if let Decision::Plan(plan) = &mut decision {
            plan.stages.retain(|stage| match stage.actions.as_slice() {
                [Action::WriteStatus(write)] => needs_update(job["status"].clone(), write),
                _ => true,
            });
        }
        Ok(decision)
    }

    fn cronjob(input: CronjobInput) -> Result<Decision, String> {
        Core::cronjob(input)
    }

    fn orphan(input: OrphanInput) -> Result<Decision, String> {
        Core::orphan(input)
    }

    fn explain(input: ExplainInput) -> Result<String, String> {
        Core::explain(input)
    }
}

fn needs_update(mut stored: Value, write: &StatusWrite) -> bool {
    let desired: Value = serde_json::from_str(&write.status).unwrap_or_default();
    // The bug: this belongs after the comparison.
    stored["terminating"] = desired["terminating"].clone();
    without_blanks(stored) != without_blanks(desired) || !write.annotations.is_empty()
}

/// The server leaves out what is empty.
fn without_blanks(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields.into_iter().map(|(key, value)| (key, without_blanks(value)));
            let fields: serde_json::Map<_, _> = fields.filter(|(_, value)| !value.is_null()).collect();
            if fields.is_empty() { Value::Null } else { fields.into() }
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        blank if blank == 0 || blank == "" => Value::Null,
        other => other,
    }
}

#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code, reason = "generated from the canonical ABI")]
mod export {
    use super::StaleCounter;
    jobwright_wit::export_core!(StaleCounter);
}
