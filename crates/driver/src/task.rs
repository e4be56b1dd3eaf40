//! What the driver remembers of one object, from a change to the end of the plan for it.

use std::collections::VecDeque;
use std::rc::Rc;

use jobwright_wit::{Answer, Child, Entry, Failure, Instant, Pod, Question, Urgency, VerdictQuery, limits};

use crate::cache::Workload;
use crate::fair_queue::Priority;
use crate::object_ref::ObjectRef;
use crate::pass::{Op, Pass, PassState, RequestTarget};
use crate::sandbox::Call;

const FIRST_RETRY: i64 = 1_000;
const LAST_RETRY: i64 = 60_000;
/// A quota or a missing permission does not pass soon, and the history is safe in memory meanwhile.
const LAST_HISTORY_RETRY: i64 = 600_000;
const MOST_CONFLICTS: u32 = 8;
/// How long the last state of a pod or Job is still shown after it has gone.
const DEPARTED_LIFETIME: i64 = 60_000;

pub struct Task {
    pub object: ObjectRef,
    /// The cache has changed since the last snapshot.
    pub dirty: bool,
    /// A change does not lead to a call before this.
    pub not_before: Instant,
    /// A pod of the Job has succeeded since the last snapshot, so another may be due.
    pub has_free_place: bool,
    /// From then on, a free place leads to a call before `not_before`, which only creates pods.
    pub refill_at: Option<Instant>,
    pub wake: Option<Instant>,
    /// It was woken by its timer, and has had no plan since.
    pub is_due: bool,
    retry_at: Option<Instant>,
    retries: u32,
    /// The `Retry-After` of its latest refused request, in milliseconds.
    pub retry_after: i64,
    /// This counts the conflicts since a plan last ran to its end.
    conflicts: u32,
    pub pending_call: Option<PendingCall>,
    pub pass: Option<Pass>,
    pub failures: Vec<Failure>,
    /// These objects are read again before the next plan, because the cache may be wrong about them.
    pub unconfirmed_writes: Vec<RequestTarget>,
    /// The saving of logs that were followed to their end. It comes before the next plan.
    pub followed_logs: Vec<Op>,
    pub answers: Vec<Answer>,
    /// The extensions that go with the answers about pods' events.
    pub pod_steps: Vec<Entry>,
    /// How often the core has asked since its last plan.
    pub rounds: usize,
    /// The names, by prefix, of pods whose creation may yet land. Using them again keeps that from doubling a pod.
    pub unconfirmed_pod_names: Vec<(String, String)>,
    pub departed_pods: VecDeque<(Instant, Pod)>,
    pub departed_jobs: VecDeque<(Instant, Child)>,
    /// Saving a CronJob's history has failed, and is not tried again before this.
    pub history_retry_at: Option<Instant>,
    pub history_retries: u32,
    /// A request about its history is in flight, which may outlast the pass that sent it.
    pub is_saving_history: bool,
}

/// A call of the core that awaits the answers to its questions. Plugins answer one in each step, so that others get their turns.
pub struct PendingCall {
    pub call: Call,
    pub subject: Option<Rc<Workload>>,
    /// The subject's or orphan's version in the snapshot.
    pub version: u64,
    /// The snapshot was taken early, to fill a free place.
    pub is_refill: bool,
    pub verdicts: VecDeque<VerdictQuery>,
    pub reads: Vec<Question>,
}

impl Task {
    pub fn new(object: ObjectRef) -> Self {
        Self {
            object,
            dirty: false,
            not_before: Instant::MIN,
            has_free_place: false,
            refill_at: None,
            wake: None,
            is_due: false,
            retry_at: None,
            retries: 0,
            retry_after: 0,
            conflicts: 0,
            pending_call: None,
            pass: None,
            failures: Vec::new(),
            unconfirmed_writes: Vec::new(),
            followed_logs: Vec::new(),
            answers: Vec::new(),
            pod_steps: Vec::new(),
            rounds: 0,
            unconfirmed_pod_names: Vec::new(),
            departed_pods: VecDeque::new(),
            departed_jobs: VecDeque::new(),
            history_retry_at: None,
            history_retries: 0,
            is_saving_history: false,
        }
    }

    /// Something has changed. If the plan is only waiting to tidy up, a fresh one may save it the trouble.
    pub fn mark_dirty(&mut self) {
        self.dirty = true;
        if let Some(pass) = self.pass.as_mut().filter(|pass| pass.urgency == Urgency::Cosmetic && pass.outstanding == 0)
        {
            pass.supersede();
        }
    }

    /// Something has changed that must not wait for the plan under way.
    pub fn interrupt(&mut self) {
        (self.dirty, self.not_before) = (true, Instant::MIN);
        if self.pending_call.take().is_some() {
            self.rounds = 0;
        }
        if let Some(pass) = &mut self.pass {
            pass.supersede();
        }
    }

    pub fn note_failure(&mut self, failure: Failure) {
        self.failures.retain(|known| (&known.action, &known.target) != (&failure.action, &failure.target));
        if self.failures.len() >= limits::FAILURES {
            self.failures.remove(0);
        }
        self.failures.push(failure);
    }

    /// A conflict is cured by planning afresh at once. One that keeps coming is not, and calls for backoff.
    pub fn note_conflict(&mut self) {
        self.conflicts += 1;
        if let Some(pass) = &mut self.pass {
            pass.fail(if self.conflicts > MOST_CONFLICTS { PassState::Failed } else { PassState::Superseded });
        }
    }

    /// A change to the cache cuts the wait short, down to its first step. The first retry does not wait for a
    /// `Retry-After`, because its plan is the one that stores the status and says what is wrong.
    pub fn back_off(&mut self, now: Instant) {
        let asked = std::mem::take(&mut self.retry_after) * i64::from(self.retries > 0);
        self.retry_at = Some(now + doubled(self.retries).max(asked).min(LAST_RETRY));
        (self.not_before, self.refill_at) = (now + FIRST_RETRY, None);
        self.retries += 1;
        self.end_questions();
    }

    /// The call has led to a plan or has been given up, so the next starts afresh.
    pub fn end_questions(&mut self) {
        (self.answers, self.pod_steps, self.rounds, self.is_due) = (Vec::new(), Vec::new(), 0, false);
    }

    pub fn back_off_history(&mut self, now: Instant) {
        self.history_retry_at = Some(now + doubled(self.history_retries).min(LAST_HISTORY_RETRY));
        self.history_retries += 1;
    }

    /// It is about to be planned.
    pub fn begin(&mut self) {
        (self.dirty, self.has_free_place, self.retry_at) = (false, false, None);
    }

    /// Acts on the timers that have run out, and closes the pass if it is over.
    pub fn handle_timers(&mut self, now: Instant) {
        let has_come = |at: &mut Instant| *at <= now;
        if self.wake.take_if(has_come).is_some() {
            (self.is_due, self.not_before) = (true, Instant::MIN);
            self.mark_dirty();
        }
        if self.pass.as_mut().and_then(|pass| pass.cut_off.take_if(has_come)).is_some() {
            self.interrupt();
        }
        self.dirty |= self.retry_at.take_if(has_come).is_some();
        self.dirty |= self.history_retry_at.take_if(has_come).is_some();

        let Some(pass) = self.pass.take_if(|pass| pass.is_between_stages()) else { return };
        match pass.state {
            PassState::Failed => self.back_off(now),
            PassState::OnTrack if pass.is_plan => {
                (self.retries, self.conflicts, self.failures) = (0, 0, Vec::new());
                self.departed_pods.retain(|(at, _)| at + DEPARTED_LIFETIME > now);
                self.departed_jobs.retain(|(at, _)| at + DEPARTED_LIFETIME > now);
            }
            _ => self.dirty = true,
        }
    }

    /// Returns `None` unless the task waits for a step of planning. A deadline or a slot goes before mere changes.
    pub fn planning_priority(&self, now: Instant) -> Option<Priority> {
        let is_waiting = self.pending_call.is_some() || (self.dirty && self.pass.is_none() && self.held_until() <= now);
        is_waiting.then_some(if self.is_due { Priority::Due } else { Priority::Normal })
    }

    /// Returns `None` unless the task has a request to send.
    pub fn sending_priority(&self) -> Option<Priority> {
        self.pass.as_ref().filter(|pass| pass.can_send()).map(|pass| pass.urgency.into())
    }

    pub fn next_timer(&self, now: Instant) -> Option<Instant> {
        let held_until = Some(self.held_until()).filter(|at| self.dirty && self.pass.is_none() && *at > now);
        let of_pass = self.pass.iter().flat_map(|pass| [pass.cut_off, pass.history_deadline]);
        [self.wake, self.retry_at, self.history_retry_at, held_until].into_iter().chain(of_pass).flatten().min()
    }

    fn held_until(&self) -> Instant {
        self.refill_at.filter(|_| self.has_free_place).map_or(self.not_before, |at| at.min(self.not_before))
    }

    pub fn is_idle(&self) -> bool {
        !self.dirty && self.pending_call.is_none() && self.pass.is_none() && self.retry_at.is_none()
    }

    /// Whether an idle task must still be kept.
    pub fn has_state_to_keep(&self) -> bool {
        self.wake.or(self.history_retry_at).is_some()
            || self.is_saving_history
            || !self.departed_jobs.is_empty()
            || !self.unconfirmed_pod_names.is_empty()
    }
}

fn doubled(retries: u32) -> i64 {
    FIRST_RETRY << retries.min(10)
}

/// Keeps the first and the latest of those that have gone.
pub fn note_departure<T>(departed: &mut VecDeque<(Instant, T)>, now: Instant, last_state: T) {
    if departed.len() >= limits::DEPARTED {
        departed.remove(1);
    }
    departed.push_back((now, last_state));
}
