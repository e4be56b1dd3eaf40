//! A kubelet that costs as little as it can.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jobwright_scenario::json::write_time;
use jobwright_tests::api::Api;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::objects::AT_ONCE;

/// What becomes of each new pod.
#[derive(Clone, Copy)]
pub enum Fate {
    KeepsRunning,
    /// It succeeds, or fails if its name begins with [`DOOMED`].
    EndsAtOnce,
    SucceedsInAboutASecond,
}

pub const DOOMED: &str = "doomed";

pub struct Kubelet {
    fate: Fate,
    rng: fastrand::Rng,
    permits: Arc<Semaphore>,
    pods: JoinSet<()>,
}

impl Kubelet {
    pub fn new(fate: Fate) -> Self {
        Self {
            fate,
            rng: fastrand::Rng::with_seed(1),
            permits: Arc::new(Semaphore::new(AT_ONCE)),
            pods: JoinSet::new(),
        }
    }

    pub fn admit(&mut self, api: Api, pod: String) {
        let phases = match self.fate {
            Fate::KeepsRunning => vec![(0, "Running")],
            Fate::EndsAtOnce => vec![(0, if pod.starts_with(DOOMED) { "Failed" } else { "Succeeded" })],
            Fate::SucceedsInAboutASecond => vec![(0, "Running"), (self.rng.u64(500..=1_500), "Succeeded")],
        };
        let permits = Arc::clone(&self.permits);
        while self.pods.try_join_next().is_some() {}
        self.pods.spawn(async move {
            for (millis, phase) in phases {
                tokio::time::sleep(Duration::from_millis(millis)).await;
                let _permit = permits.acquire().await;
                // A pod that has gone needs no status, and any other failure shows as a Job that stands still.
                let _ = set_phase(&api, &pod, phase).await;
            }
        });
    }
}

pub async fn set_phase(api: &Api, pod: &str, phase: &str) -> Result<Value> {
    let (now, is_running) = (write_time(jobwright::controller::now()), phase == "Running");
    let terminated = json!({"exitCode": i32::from(phase == "Failed"), "startedAt": now, "finishedAt": now});
    let state = match is_running {
        true => json!({"running": {"startedAt": now}}),
        false => json!({"running": null, "terminated": terminated}),
    };
    let status = json!({
        "phase": phase,
        "startTime": now,
        "conditions": [{"type": "Ready", "status": if is_running { "True" } else { "False" }, "lastTransitionTime": now}],
        "containerStatuses": [{"name": "main", "image": "main", "imageID": "", "ready": is_running, "restartCount": 0, "state": state}],
    });
    api.patch("pods", &format!("{pod}/status"), &json!({"status": status})).await
}
