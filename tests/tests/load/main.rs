//! The controller under load and beside others, on real control planes, and as a rule with a short request budget.
//!
//! What one Job or CronJob does at scale is in `tests/scenarios/load/`.

mod history;
mod neighbours;
mod observing;
mod server_load;

use anyhow::Result;
use jobwright_tests::control_plane::{ControlPlane, READY, THROTTLED};
use jobwright_tests::process::Process;

async fn start_controller(plane: &ControlPlane, mode: &str) -> Result<Process> {
    let mut process = plane.start_jobwright(&[&["--mode", mode], &THROTTLED[..]].concat())?;
    process.wait_for_output(READY).await.map(|()| process)
}
