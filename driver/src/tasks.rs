//! The objects that have something going on, and whose turn it is.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jobwright_wit::{Answer, Child, Failure, Instant, Pod, Urgency};

use crate::ObjectRef;
use crate::budget::handicap;
use crate::cache::Uid;
use crate::pass::{Course, Doubt, Pass};

const FIRST_RETRY: i64 = 1_000;
const LAST_RETRY: i64 = 60_000;
const MOST_CONFLICTS: u32 = 8;
const MOST_FAILURES: usize = 1_024;
const MOST_DEPARTED: usize = 16;
/// How long the last state of a pod or Job is still shown after it has gone.
const MOURNING: i64 = 60_000;

pub struct Task {
    pub object: ObjectRef,
    /// The cache has changed since the last snapshot.
    pub dirty: bool,
    /// A change does not lead to a call before this.
    pub not_before: Instant,
    pub wake: Option<Instant>,
    retry_at: Option<Instant>,
    strikes: u32,
    /// Since a plan last ran to its end.
    conflicts: u32,
    pub pass: Option<Pass>,
    pub failures: Vec<Failure>,
    pub doubts: Vec<Doubt>,
    pub answers: Vec<Answer>,
    /// How often the core has asked since its last plan.
    pub rounds: u32,
    /// The names, by prefix, of pods whose creation may yet land. Using them again keeps that from doubling a pod.
    pub spare_names: Vec<(String, String)>,
    pub departed_pods: VecDeque<(Instant, Pod)>,
    pub departed_jobs: VecDeque<(Instant, Child)>,
    /// Since when it has wanted to send. A plan that is superseded hands its place in the queue on.
    waiting_since: Option<Instant>,
    /// Its keys in the three queues.
    places: [Option<Place>; 3],
}

impl Task {
    pub fn new(object: ObjectRef) -> Self {
        let (failures, doubts, answers, spare_names, departed_pods, departed_jobs) = Default::default();
        let (wake, retry_at, pass, waiting_since, places) = Default::default();
        Self {
            object,
            dirty: false,
            not_before: Instant::MIN,
            wake,
            retry_at,
            strikes: 0,
            conflicts: 0,
            pass,
            failures,
            doubts,
            answers,
            rounds: 0,
            spare_names,
            departed_pods,
            departed_jobs,
            waiting_since,
            places,
        }
    }

    /// Something has changed. If the plan is only waiting to tidy up, a fresh one may save it the trouble.
    pub fn touch(&mut self) {
        self.dirty = true;
        if let Some(pass) = self.pass.as_mut().filter(|pass| pass.urgency == Urgency::Cosmetic && pass.outstanding == 0)
        {
            pass.supersede();
        }
    }

    /// The only change since the snapshot is one that the plan asked for.
    pub fn overlook_echo(&mut self) {
        if let Some(pass) = self.pass.as_mut().filter(|pass| pass.is_conclusive && pass.course == Course::Clean) {
            pass.has_echo |= std::mem::take(&mut self.dirty);
        }
    }

    /// Something has changed that must not wait for the plan under way.
    pub fn interrupt(&mut self) {
        (self.dirty, self.not_before) = (true, Instant::MIN);
        self.pass.iter_mut().for_each(Pass::supersede);
    }

    pub fn note_failure(&mut self, failure: Failure) {
        self.failures.retain(|known| (&known.action, &known.target) != (&failure.action, &failure.target));
        if self.failures.len() >= MOST_FAILURES {
            self.failures.remove(0);
        }
        self.failures.push(failure);
    }

    /// A conflict is cured by planning afresh at once. One that keeps coming is not, and calls for backoff.
    pub fn note_conflict(&mut self) {
        self.conflicts += 1;
        let course = if self.conflicts > MOST_CONFLICTS { Course::Failed } else { Course::Superseded };
        self.pass.iter_mut().for_each(|pass| pass.fail(course));
    }

    /// A change to the cache cuts the wait short, down to its first step.
    pub fn back_off(&mut self, now: Instant) {
        self.retry_at = Some(now + (FIRST_RETRY << self.strikes.min(10)).min(LAST_RETRY));
        self.not_before = now + FIRST_RETRY;
        self.strikes += 1;
        (self.answers, self.rounds) = (Vec::new(), 0);
    }

    /// Closes the pass, if it is over.
    fn conclude(&mut self, now: Instant) {
        let Some(pass) = self.pass.take_if(|pass| pass.is_between_stages()) else { return };
        match pass.course {
            Course::Failed => {
                self.dirty |= pass.has_echo;
                self.back_off(now);
            }
            Course::Clean if pass.is_plan => {
                (self.strikes, self.conflicts, self.failures, self.waiting_since) = (0, 0, Vec::new(), None);
                self.departed_pods.retain(|(at, _)| at + MOURNING > now);
                self.departed_jobs.retain(|(at, _)| at + MOURNING > now);
            }
            _ => self.dirty = true,
        }
    }

    /// It is about to be planned.
    pub fn begin(&mut self) {
        (self.dirty, self.retry_at) = (false, None);
    }

    pub fn note_sent(&mut self) {
        self.waiting_since = None;
    }

    fn is_settled(&self) -> bool {
        !self.dirty && self.pass.is_none() && self.retry_at.is_none()
    }
}

pub fn mourn<T>(departed: &mut VecDeque<(Instant, T)>, now: Instant, last_state: T) {
    if departed.len() >= MOST_DEPARTED {
        departed.remove(1);
    }
    departed.push_back((now, last_state));
}

/// A rank, and a serial number that keeps equal ranks in order of arrival.
type Place = (Instant, u64);

const READY: usize = 0;
const TIMERS: usize = 1;
const OUTBOX: usize = 2;

/// Whoever changes a task calls [`Tasks::refile`] afterwards.
#[derive(Default)]
pub struct Tasks {
    tasks: BTreeMap<Uid, Task>,
    /// Those to plan, those that wait for a time, and those with a request to send.
    queues: [BTreeMap<Place, Uid>; 3],
    unsettled: BTreeSet<Uid>,
    serial: u64,
}

impl Tasks {
    pub fn get(&mut self, uid: &str) -> Option<&mut Task> {
        self.tasks.get_mut(uid)
    }

    pub fn get_or_add(&mut self, object: &ObjectRef) -> &mut Task {
        self.tasks.entry(object.uid.as_str().into()).or_insert_with(|| Task::new(object.clone()))
    }

    pub fn remove(&mut self, uid: &str) {
        for (queue, place) in
            self.queues.iter_mut().zip(self.tasks.remove(uid).map(|task| task.places).unwrap_or_default())
        {
            place.and_then(|place| queue.remove(&place));
        }
        self.unsettled.remove(uid);
    }

    /// Puts the task in the queues where it now belongs, or forgets it if there is nothing to remember.
    pub fn refile(&mut self, uid: &str, now: Instant) {
        let Some(uid) = self.tasks.get_key_value(uid).map(|(uid, _)| uid.clone()) else { return };
        let Some(task) = self.tasks.get_mut(&uid) else { return };
        let is_due = task.wake.take_if(|at| *at <= now).is_some();
        if is_due {
            task.interrupt();
        }
        task.dirty |= task.retry_at.take_if(|at| *at <= now).is_some();
        task.conclude(now);
        let is_free = task.dirty && task.pass.is_none();
        let held_until = Some(task.not_before).filter(|at| is_free && *at > now);
        let sending = task.pass.as_ref().filter(|pass| pass.can_send());
        let ranks = [
            // A deadline or a slot goes before the changes that are waiting.
            (is_free && held_until.is_none())
                .then(|| if is_due { 0 } else { task.places[READY].map_or(1, |place| place.0) }),
            [task.wake, task.retry_at, held_until].into_iter().flatten().min(),
            sending.map(|pass| *task.waiting_since.get_or_insert(now) + handicap(pass.urgency)),
        ];
        for ((queue, place), rank) in self.queues.iter_mut().zip(&mut task.places).zip(ranks) {
            if place.map(|place| place.0) != rank {
                place.and_then(|place| queue.remove(&place));
                self.serial += 1;
                *place = rank.map(|rank| (rank, self.serial));
                place.map(|place| queue.insert(place, uid.clone()));
            }
        }
        let remembers = task.wake.is_some() || !task.departed_jobs.is_empty() || !task.spare_names.is_empty();
        match (task.is_settled(), remembers) {
            (false, _) => drop(self.unsettled.insert(uid)),
            (true, true) => drop(self.unsettled.remove(&uid)),
            (true, false) => self.remove(&uid),
        }
    }

    pub fn fire_timers(&mut self, now: Instant) {
        while let Some((_, uid)) = self.queues[TIMERS].first_key_value().filter(|(place, _)| place.0 <= now) {
            self.refile(&uid.clone(), now);
        }
    }

    /// Times that were taken before the clock was set back no longer mean anything.
    pub fn rewind(&mut self, now: Instant) {
        for uid in self.tasks.keys().cloned().collect::<Vec<_>>() {
            self.tasks.entry(uid.clone()).and_modify(Task::interrupt);
            self.refile(&uid, now);
        }
    }

    pub fn next_to_plan(&self) -> Option<Uid> {
        self.queues[READY].values().next().cloned()
    }

    /// With its rank.
    pub fn next_to_send(&self) -> Option<(Instant, Uid)> {
        self.queues[OUTBOX].first_key_value().map(|(place, uid)| (place.0, uid.clone()))
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.queues[TIMERS].keys().next().map(|place| place.0)
    }

    pub fn are_settled(&self) -> bool {
        self.unsettled.is_empty()
    }
}
