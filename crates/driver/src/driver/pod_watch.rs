//! Which pods the watch covers.
//!
//! Most pods of a cluster belong to no Job, and their changes should cost neither us nor the server anything. The server
//! gives each Job a selector that requires the label [`JOB_POD_LABEL`], so as a rule only pods with that label are watched.
//! Lists always have every pod. The watch is widened to every pod too, with a new list, when one without the label matters:
//!
//! - A Job has a selector of its own, as with `manualSelector`. It is not planned until that list has come.
//! - A pod without the label belongs to a Job or bears the tracking finalizer, and so has to be released.
//! - One of our pods has left the watch without being deleted, which is how the removal of its label shows.

use std::rc::Rc;

use jobwright_wit::{Duty, Instant, Mode};

use super::{Driver, InFlight};
use crate::api::WatchEvent;
use crate::cache::{CacheDelta, CachedPod, Workload};
use crate::notice::Notice;
use crate::object_ref::{Kind, ObjectRef};
use crate::pass::Op;
use crate::task::Task;
use crate::{requests, snapshot};

pub const JOB_POD_LABEL: &str = "batch.kubernetes.io/controller-uid";
/// Widening costs a list of every pod, so a wide watch stays wide for at least this long.
const REVIEW_INTERVAL: i64 = 600_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PodWatch {
    Narrow,
    /// The cache may be wrong about pods without the label, until a list has begun and ended.
    Widening {
        is_listing: bool,
    },
    Wide {
        review_at: Instant,
    },
}

impl Default for PodWatch {
    fn default() -> Self {
        Self::Wide { review_at: Instant::MIN }
    }
}

impl Driver {
    /// Whether a Job's pods may be missing from the cache, because the watch is being widened.
    pub fn awaits_pods(&self) -> bool {
        matches!(self.pod_watch, PodWatch::Widening { .. })
    }

    pub(super) fn must_await_pods(&self, job: &str) -> bool {
        self.awaits_pods() && self.cache.jobs.get(job).is_some_and(|job| selects_unlabelled_pods(job))
    }

    /// Follows the list that a wider watch begins with.
    pub(super) fn note_pod_list(&mut self, now: Instant, event: WatchEvent<'_>) {
        match (self.pod_watch, event) {
            (PodWatch::Widening { .. }, WatchEvent::ListBegan) => {
                self.pod_watch = PodWatch::Widening { is_listing: true };
            }
            (PodWatch::Widening { is_listing: true }, WatchEvent::ListEnded { .. }) => {
                self.pod_watch = PodWatch::Wide { review_at: now + REVIEW_INTERVAL };
                let held = self.cache.jobs.all().filter(|job| selects_unlabelled_pods(job));
                for job in held.map(|job| job.object.clone()).collect::<Vec<_>>() {
                    self.wake(now, &job, Task::mark_dirty);
                }
            }
            _ => {}
        }
    }

    /// Narrows a wide watch, if it is time to look and nothing needs it.
    pub(super) fn review_pod_watch(&mut self, now: Instant) {
        let is_due = matches!(self.pod_watch, PodWatch::Wide { review_at } if review_at <= now);
        if !(is_due && self.config.can_narrow_pod_watch && self.cache.is_filled()) {
            return;
        }
        let job = self.cache.jobs.all().find(|job| selects_unlabelled_pods(job)).map(|job| job.object.clone());
        let cause =
            job.or_else(|| self.cache.pods.all().find(|pod| is_unlabelled_job_pod(pod)).map(|pod| pod.object()));
        self.pod_watch =
            if cause.is_some() { PodWatch::Wide { review_at: now + REVIEW_INTERVAL } } else { PodWatch::Narrow };
        self.notices.push_back(cause.map_or(Notice::PodWatchNarrowed, |cause| Notice::PodWatchStaysWide { cause }));
    }

    pub(super) fn widen_for_job(&mut self, job: &Workload) {
        if selects_unlabelled_pods(job) {
            self.widen(job.object.clone());
        }
    }

    pub(super) fn widen_for_pod(&mut self, pod: &CachedPod) {
        if is_unlabelled_job_pod(pod) {
            self.widen(pod.object());
        }
    }

    /// The narrow watch reports a pod that has lost the label as deleted, in the state that it had before.
    pub(super) fn doubt_deletion(&mut self, deleted: &CachedPod) {
        if self.pod_watch != PodWatch::Narrow {
            return;
        }
        let job = self.cache.job_of(deleted).cloned();
        let was_due = deleted.facts.deletion.is_some_and(|deletion| deletion.grace_seconds == 0);
        if let Some(task) = job.as_ref().filter(|_| !was_due).and_then(|job| self.tasks.get(&job.object.uid)) {
            task.departed_pods.retain(|(_, pod)| pod.uid != deleted.facts.uid);
        }
        let is_ours = match &job {
            Some(job) => snapshot::duty(&self.config, &self.cache, Kind::Job, &job.object.uid) == Some(Duty::Run),
            // Beside stock, that takes the finalizer off any pod whose Job has gone.
            None => deleted.facts.tracked && self.config.mode == Mode::Replace,
        };
        // The write that removes a deleted pod's last finalizer is not reported either, so only our own is proof.
        let may_linger = !was_due || (deleted.facts.tracked && !self.is_writing_to(&deleted.facts.uid));
        if is_ours && may_linger {
            self.widen(deleted.object());
        }
    }

    fn is_writing_to(&self, pod: &str) -> bool {
        self.in_flight.values().any(|(_, flight)| {
            matches!(flight, InFlight::Task { op: Op::Act(action), .. } if requests::target(action) == Some(pod))
        })
    }

    fn widen(&mut self, cause: ObjectRef) {
        if self.pod_watch == PodWatch::Narrow {
            self.pod_watch = PodWatch::Widening { is_listing: false };
            self.notices.push_back(Notice::PodWatchWidened { cause });
        }
    }
}

/// The pod that a `Deleted` event has removed from the cache, in its last state.
pub(super) fn deleted_pod(event: WatchEvent<'_>, changes: &[CacheDelta<CachedPod>]) -> Option<Rc<CachedPod>> {
    changes.last().filter(|last| last.new.is_none() && matches!(event, WatchEvent::Deleted(..)))?.old.clone()
}

fn selects_unlabelled_pods(job: &Workload) -> bool {
    job.selector.as_ref().is_some_and(|selector| !selector.requires(JOB_POD_LABEL))
}

fn is_unlabelled_job_pod(pod: &CachedPod) -> bool {
    (pod.owner.is_some() || pod.facts.tracked) && pod.labels.get(JOB_POD_LABEL).is_none()
}
