//! Which pods the watch covers.
//!
//! Most pods of a cluster belong to no Job, and their changes should cost neither us nor the server anything. The server
//! gives each Job a selector that requires the label [`JOB_POD_LABEL`], so as a rule only pods with that label are watched.
//! Lists always have every pod. The watch is widened to every pod too, with a new list, when one without the label matters:
//!
//! - A Job has a selector of its own, as with `manualSelector`. It is not planned until that list has come.
//! - A pod without the label belongs to a Job or bears the tracking finalizer, and so has to be released.
//! - One of our pods has left the watch without being deleted, which is how the removal of its label shows.
//!
//! A pod that is made without the label, as a copy of one of ours, shows only in a list. So there is one every hour.
//! In `replace` mode the watch is never narrowed, because nobody else would take the finalizer off such a pod.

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
const RELIST_INTERVAL: i64 = 3_600_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PodWatch {
    Narrow {
        since: Instant,
    },
    /// The cache may be wrong about pods without the label, until a list has begun and ended.
    Widening {
        is_listing: bool,
        review_at: Instant,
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
            (PodWatch::Widening { review_at, .. }, WatchEvent::ListBegan) => {
                self.pod_watch = PodWatch::Widening { is_listing: true, review_at };
            }
            (PodWatch::Widening { is_listing: true, review_at }, WatchEvent::ListEnded { .. }) => {
                self.pod_watch = PodWatch::Wide { review_at };
                let held = self.cache.jobs.all().filter(|job| selects_unlabelled_pods(job));
                for job in held.map(|job| job.object.clone()).collect::<Vec<_>>() {
                    self.wake(now, &job, Task::mark_dirty);
                }
            }
            _ => {}
        }
    }

    /// Narrows a wide watch that nothing needs any more, and has a narrow one list again when that is due.
    pub(super) fn review_pod_watch(&mut self, now: Instant) {
        let may_narrow = self.config.can_narrow_pod_watch && self.config.mode != Mode::Replace;
        match self.pod_watch {
            PodWatch::Wide { review_at } if review_at <= now && may_narrow && self.cache.is_filled() => {
                let job = self.cache.jobs.all().find(|job| selects_unlabelled_pods(job)).map(|job| job.object.clone());
                let pod = || self.cache.pods.all().find(|pod| is_unlabelled_job_pod(pod)).map(|pod| pod.object());
                let (state, notice) = match job.or_else(pod) {
                    Some(cause) => {
                        (PodWatch::Wide { review_at: now + REVIEW_INTERVAL }, Notice::PodWatchStaysWide { cause })
                    }
                    None => (PodWatch::Narrow { since: now }, Notice::PodWatchNarrowed),
                };
                self.pod_watch = state;
                self.notices.push_back(notice);
            }
            PodWatch::Narrow { since } if now - since >= RELIST_INTERVAL && self.config.mode == Mode::OptIn => {
                self.widen(now, None);
            }
            _ => {}
        }
    }

    pub(super) fn widen_for_job(&mut self, now: Instant, job: &Workload) {
        if selects_unlabelled_pods(job) {
            self.widen(now, Some(job.object.clone()));
        }
    }

    pub(super) fn widen_for_pod(&mut self, now: Instant, pod: &CachedPod) {
        if is_unlabelled_job_pod(pod) {
            self.widen(now, Some(pod.object()));
        }
    }

    /// The narrow watch reports a pod that has lost the label as deleted, in the state that it had before. A pod that is
    /// really deleted has a grace period of zero by then.
    pub(super) fn widen_if_only_unlabelled(&mut self, now: Instant, deleted: &CachedPod) {
        // Stock takes the finalizer off a pod whose Job has gone.
        let Some(job) = self.cache.job_of(deleted).map(|job| job.object.uid.clone()) else { return };
        if !matches!(self.pod_watch, PodWatch::Narrow { .. }) {
            return;
        }
        let had_no_grace = deleted.facts.deletion.is_some_and(|deletion| deletion.grace_seconds == 0);
        if !had_no_grace && let Some(task) = self.tasks.get(&job) {
            task.departed_pods.retain(|(_, pod)| pod.uid != deleted.facts.uid);
        }
        // Removing a pod's last finalizer looks the same as removing its label: the event still shows both.
        let may_be_held = deleted.facts.tracked && !self.is_writing_to(&deleted.facts.uid);
        let is_ours = snapshot::duty(&self.config, &self.cache, Kind::Job, &job) == Some(Duty::Run);
        if is_ours && (!had_no_grace || may_be_held) {
            self.widen(now, Some(deleted.object()));
        }
    }

    fn is_writing_to(&self, pod: &str) -> bool {
        self.in_flight.values().any(|(_, flight)| {
            matches!(flight, InFlight::Task { op: Op::Act(action), .. } if requests::target(action) == Some(pod))
        })
    }

    /// With no cause, it is wide only for the list.
    fn widen(&mut self, now: Instant, cause: Option<ObjectRef>) {
        if matches!(self.pod_watch, PodWatch::Narrow { .. }) {
            let review_at = if cause.is_some() { now + REVIEW_INTERVAL } else { now };
            self.pod_watch = PodWatch::Widening { is_listing: false, review_at };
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
