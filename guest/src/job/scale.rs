//! How many pods a Job should have, and which to create or remove.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jobwright_wit::{Action, Entry, Instant, NewPod, Phase, Pod, PodDeletion, Urgency, names};

use super::failure_policy::Effect;
use super::tally::{Failure, Tally};
use super::view::View;
use super::{BATCH, backoff};
use crate::plan::Planner;

/// A plan removes pods or creates them, never both.
#[derive(Default)]
pub struct Scale<'a> {
    pub surplus: Vec<&'a Pod>,
    pub creations: Vec<NewPod>,
    /// When a retry delay that holds a pod back ends.
    pub retry_at: Option<Instant>,
}

impl<'a> Scale<'a> {
    pub fn of(view: &View<'a>, tally: &Tally) -> Self {
        let spec = &view.job.spec;
        if view.job.metadata.is_deleting() {
            return Self::default();
        }
        let active = view.active().count();
        let target = match spec.completions {
            _ if spec.suspend => 0,
            Some(completions) => spec.parallelism().min(completions.saturating_sub(tally.succeeded)) as usize,
            // In a work queue, a success means that the queue is empty: the other pods finish what they have.
            None if tally.succeeded > 0 => active,
            None => spec.parallelism() as usize,
        };
        let surplus = surplus(view, target);
        let held = if spec.waits_for_terminating() { view.terminating().count() } else { 0 };
        let shortfall = target.saturating_sub(active + held).min(BATCH);
        if !surplus.is_empty() || shortfall == 0 || tally.incomplete {
            return Self { surplus, ..Self::default() };
        }
        let job_wide = spec.backoff_limit_per_index.is_none();
        match backoff::job_retry_at(view, tally).filter(|at| job_wide && *at > view.now) {
            Some(at) => Self { retry_at: Some(at), ..Self::default() },
            None if spec.is_indexed() => Self::fill_indexes(view, tally, shortfall),
            None => {
                Self { creations: vec![NewPod { index: None, annotations: Vec::new() }; shortfall], ..Self::default() }
            }
        }
    }

    /// Takes the lowest free indexes. One that waits for its retry does not keep a higher one from the place.
    fn fill_indexes(view: &View, tally: &Tally, shortfall: usize) -> Self {
        let holders = view.active().chain(view.terminating().filter(|_| view.job.spec.waits_for_terminating()));
        let retries = tally.retries.iter().map(|(index, failure)| (*index, backoff::index_retry_at(view, failure.pod)));
        let waiting: Vec<_> = retries.filter(|(_, at)| *at > view.now).collect();
        let busy = holders.filter_map(|pod| view.index(pod)).chain(waiting.iter().map(|(index, _)| *index));
        let taken = tally.completed_indexes.union(&tally.failed_indexes).with(busy);
        let per_index = view.job.spec.backoff_limit_per_index.is_some();
        let new_pod = |index| NewPod {
            index: Some(index),
            annotations: if per_index { failure_counts(tally.retries.get(&index)) } else { Vec::new() },
        };
        Self {
            surplus: Vec::new(),
            creations: taken.missing(view.completions()).take(shortfall).map(new_pod).collect(),
            retry_at: waiting.iter().map(|(_, at)| *at).min(),
        }
    }

    /// Surplus pods lose the finalizer before they are deleted, so that they never count.
    pub fn apply(&self, planner: &mut Planner) {
        let tracked = self.surplus.iter().filter(|pod| pod.tracked);
        planner.stage(Urgency::Normal, tracked.map(|pod| Action::RemoveFinalizer(pod.uid.clone())));
        let deletions = self.surplus.iter().map(|pod| PodDeletion { uid: pod.uid.clone(), force: false });
        planner.stage(Urgency::Normal, deletions.map(Action::DeletePod));
        planner.stage(Urgency::Normal, self.creations.iter().cloned().map(Action::CreatePod));
    }
}

/// What a pod inherits from the one that it replaces.
fn failure_counts(replaced: Option<&Failure>) -> Vec<Entry> {
    let (counted, ignored) = match replaced {
        None => (0, 0),
        Some(Failure { pod, effect: Effect::Ignore }) => {
            (pod.failure_count, pod.ignored_failure_count.saturating_add(1))
        }
        Some(Failure { pod, .. }) => (pod.failure_count.saturating_add(1), pod.ignored_failure_count),
    };
    let ignored = (ignored > 0).then(|| Entry::new(names::INDEX_IGNORED_FAILURE_COUNT, ignored.to_string()));
    [Entry::new(names::INDEX_FAILURE_COUNT, counted.to_string())].into_iter().chain(ignored).collect()
}

/// Pods with an invalid or a duplicate index always go. After them, the least valuable do.
fn surplus<'a>(view: &View<'a>, target: usize) -> Vec<&'a Pod> {
    let mut pods: Vec<_> = view.active().collect();
    if pods.len() <= target && !view.job.spec.is_indexed() {
        return Vec::new();
    }
    pods.sort_by_key(|pod| Reverse(value(pod)));
    let mut indexes = BTreeSet::new();
    let is_needed = |pod: &&Pod| view.can_count(pod) && view.index(pod).is_none_or(|index| indexes.insert(index));
    let (needed, misfits): (Vec<_>, Vec<_>) = pods.into_iter().partition(is_needed);
    misfits.into_iter().chain(needed.into_iter().skip(target).rev()).take(BATCH).collect()
}

/// How much would be lost with the pod. The first difference decides.
fn value(pod: &Pod) -> impl Ord + use<> {
    let progress = match pod.phase {
        Phase::Pending => 0,
        Phase::Unknown => 1,
        _ => 2,
    };
    let ready_for = pod.ready.then(|| Reverse(pod.ready_changed.unwrap_or(Instant::MAX)));
    let steadiness = Reverse((pod.most_container_restarts, pod.most_sidecar_restarts));
    (pod.node.is_some(), progress, ready_for, steadiness, Reverse(pod.created))
}
