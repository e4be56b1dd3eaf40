//! Saying so when a Job cannot move.

use jobwright_wit::{Action, Instant, Phase, Pod};

use super::scale::Scale;
use super::view::View;
use crate::api::pod::Detail;
use crate::plan::{failure, warn_once};
use crate::text::{quote, refusal};
use crate::time::SECOND;

/// How long a pod may be held up before that is news.
const PATIENCE: i64 = 15 * SECOND;

/// The message changes only when the cause does, because each change costs a write.
#[derive(Default)]
pub struct Stall {
    /// The condition's reason and message.
    pub cause: Option<(&'static str, String)>,
    pub wake: Option<Instant>,
}

impl Stall {
    pub fn of(view: &View, scale: &Scale) -> Self {
        let mut stall = Self::default();
        if !view.options.record {
            return stall;
        }
        let refused = failure(&view.input.context, "create-pod").filter(|it| it.code != 0 && it.code != 409);
        if let Some(refused) = refused.filter(|_| !scale.creations.is_empty()) {
            stall.cause = Some(("PodCreationRefused", format!("New pods are refused: {}", refusal(&refused.message))));
        }
        let lingering = view.terminating().filter(|pod| pod.node.is_some());
        let lingering = lingering.filter_map(|pod| Some((pod, pod.deletion?.due)));
        let pending = view.active().filter(|pod| pod.phase == Phase::Pending && !pod.gated && pod.detail.is_some());
        for (pod, since) in lingering.chain(pending.map(|pod| (pod, pod.created))) {
            let due = since.saturating_add(PATIENCE);
            if due > view.now {
                stall.wake = stall.wake.into_iter().chain([due]).min();
            } else if stall.cause.is_none() {
                stall.cause = cause(pod);
            }
        }
        stall
    }

    pub fn event(&self, view: &View) -> Option<Action> {
        let (reason, message) = self.cause.as_ref().filter(|_| !view.job.metadata.is_deleting())?;
        Some(warn_once("Stalled", format!("{reason}: {message}")))
    }
}

fn cause(pod: &Pod) -> Option<(&'static str, String)> {
    let name = &pod.name;
    if let (Some(_), Some(node)) = (pod.deletion, &pod.node) {
        return Some(("PodStuckTerminating", format!("Pod {name} is still on node {node} after its grace period")));
    }
    let status = Detail::of(pod)?.status;
    if let Some(unscheduled) = status.condition("PodScheduled", "False") {
        return Some(("PodUnschedulable", format!("Pod {name} has no node: {}", quote(&unscheduled.message))));
    }
    let container = match status.blocked_container() {
        Some((container, waiting)) if waiting.is_for_image() => {
            return Some(("ImageNotPulled", format!("Pod {name} cannot pull image {}", quote(&container.image))));
        }
        Some((container, _)) => container,
        None => status.containers().find(|container| container.restart_count > 0 && container.started != Some(true))?,
    };
    Some(("ContainerNotStarted", format!("Container {} of pod {name} does not start", container.name)))
}
