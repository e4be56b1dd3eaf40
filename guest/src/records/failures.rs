//! `jobwright.dev/failures`: what became of a Job's first and latest failed or stopped pods.

use jobwright_wit::names;
use serde::{Deserialize, Serialize};

use super::Record;
use crate::api::is_default;
use crate::api::pod::{ContainerStatus, Detail, State};
use crate::text::quote;
use crate::time::Time;

const MOST_CONTAINERS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    /// In order of creation.
    pub pods: Vec<FailedPod>,
    /// The kept logs were copied to the CronJob.
    #[serde(skip_serializing_if = "is_default")]
    pub shelved: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FailedPod {
    pub name: String,
    pub uid: String,
    #[serde(skip_serializing_if = "is_default")]
    pub index: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub node: Option<String>,
    pub created: Time,
    #[serde(skip_serializing_if = "is_default")]
    pub started: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub finished: Option<Time>,
    pub phase: String,
    /// The pod's own, or else why it was not scheduled.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: String,
    #[serde(skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(skip_serializing_if = "is_default")]
    pub containers: Vec<Container>,
    /// Its Warning events, as `Reason: message`.
    #[serde(skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub stopped: Option<Stopped>,
    #[serde(skip_serializing_if = "is_default")]
    pub gone: Option<Gone>,
    /// Saving its logs was tried.
    #[serde(skip_serializing_if = "is_default")]
    pub logs: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub role: Role,
    #[serde(skip_serializing_if = "is_default")]
    pub restarts: u32,
    pub state: State,
    #[serde(skip_serializing_if = "is_default")]
    pub last_state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    #[default]
    Regular,
    Init,
    Sidecar,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stopped {
    /// `jobwright`, `job-controller`, `kubelet`, `disruption`, or `unknown` for a plain deletion.
    pub by: String,
    pub reason: String,
    pub at: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Gone {
    /// When it was found to be gone.
    pub at: Time,
    /// Nothing if the pod had no node, or the node could not be read.
    #[serde(skip_serializing_if = "is_default")]
    pub node_gone: Option<bool>,
}

impl FailedPod {
    /// Takes over what a pod's status says.
    pub fn describe(&mut self, Detail { status, sidecars, .. }: &Detail) {
        let (reason, message) = match status.condition("PodScheduled", "False") {
            Some(unscheduled) if status.reason.is_empty() => (&unscheduled.reason, &unscheduled.message),
            _ => (&status.reason, &status.message),
        };
        (self.reason, self.message) = (quote(reason), quote(message));

        let role = |init: &ContainerStatus| if sidecars.contains(&init.name) { Role::Sidecar } else { Role::Init };
        let init = status.init_container_statuses.iter().map(|init| Container::of(init, role(init)));
        let regular = status.container_statuses.iter().map(|regular| Container::of(regular, Role::Regular));
        let mut containers: Vec<_> = init.chain(regular).collect();
        for container in &mut containers {
            // When a kubelet ends a container that never ran, it erases why that was waiting.
            let known = self.containers.iter().find(|known| known.name == container.name);
            if let Some(known) = known.filter(|_| container.never_ran()) {
                container.state = known.state.clone();
            }
        }
        if containers.len() > MOST_CONTAINERS {
            containers.sort_by_key(|container| !container.has_failed());
            containers.truncate(MOST_CONTAINERS);
        }
        self.containers = containers;
    }
}

impl Container {
    fn of(status: &ContainerStatus, role: Role) -> Self {
        let bounded = |state: &State| {
            let mut state = state.clone();
            state.waiting.iter_mut().for_each(|waiting| waiting.message = quote(&waiting.message));
            state.terminated.iter_mut().for_each(|end| end.message = quote(&end.message));
            state
        };
        let (state, last_state) = (bounded(&status.state), bounded(&status.last_state));
        Self { name: status.name.clone(), role, restarts: status.restart_count, state, last_state }
    }

    pub fn has_failed(&self) -> bool {
        !self.never_ran() && self.state.failure().or(self.last_state.failure()).is_some()
    }

    pub fn never_ran(&self) -> bool {
        self.state.terminated.as_ref().is_some_and(|end| end.reason == "ContainerStatusUnknown")
    }
}

impl Record for Failures {
    const KEY: &'static str = names::FAILURES;

    fn shrink(&mut self) -> bool {
        let pods = &mut self.pods;
        if let Some(pod) = pods.iter_mut().find(|pod| !pod.warnings.is_empty()) {
            pod.warnings.clear();
        } else if pods.len() > 1 {
            pods.remove(if pods.len() > 2 { 1 } else { 0 });
        } else {
            let Some(pod) = pods.first_mut() else { return false };
            pod.containers.sort_by_key(|container| !container.has_failed());
            return pod.containers.pop().is_some();
        }
        true
    }
}
