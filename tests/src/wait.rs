//! Waiting for conditions.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::{Instant, sleep};

/// Long enough for a heavily loaded machine. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// Probes until there is a value. `what` completes "waiting for". An error ends the wait.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(value) = probe().await? {
            return Ok(value);
        }
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what} after {} s", PATIENCE.as_secs());
        sleep((start.elapsed() / 10).clamp(Duration::from_millis(50), Duration::from_millis(500))).await;
    }
}
