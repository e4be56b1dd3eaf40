//! The loop itself. Its parts are in the order in which data flows: `news`, `planning`, `sending`, `replies`.

mod news;
mod planning;
mod replies;
mod sending;

use std::collections::{HashMap, VecDeque};

use fastrand::Rng;
use jobwright_wit::{Event, Instant};

use crate::budget::Bucket;
use crate::cache::{Cache, Uid};
use crate::events::{Events, Pending};
use crate::pass::{Op, Pass};
use crate::tasks::Tasks;
use crate::{Config, Kind, Notice, ObjectRef, RequestId, Resource};

/// The most requests in flight, of all objects together. Each needs a connection of its own.
const WINDOW: usize = 32;

/// A driver that has been leader once is not used again: the next term starts with a new one, and so from fresh lists.
pub struct Driver {
    config: Config,
    cache: Cache,
    tasks: Tasks,
    events: Events,
    budget: Bucket,
    flights: HashMap<RequestId, Flight>,
    notices: VecDeque<Notice>,
    /// How far the waking of every object has got: a kind, and the last UID of it.
    round: Option<(Kind, String)>,
    rng: Rng,
    requests_sent: u64,
    latest_time: Instant,
    /// A stock controller is at work on our objects.
    halted: bool,
}

/// A request that awaits its reply.
enum Flight {
    Event(Pending),
    /// `prefix` is the `generateName` of a new pod.
    Task {
        task: Uid,
        op: Op,
        resource: Resource,
        name: String,
        prefix: Option<String>,
    },
}

impl Driver {
    pub fn new(config: Config) -> Self {
        Self {
            cache: Cache::new(),
            tasks: Tasks::default(),
            events: Events::new(config.seed),
            budget: Bucket::new(config.qps, config.burst),
            flights: HashMap::new(),
            notices: VecDeque::new(),
            round: None,
            rng: Rng::with_seed(config.seed),
            requests_sent: 0,
            latest_time: Instant::MIN,
            halted: false,
            config,
        }
    }

    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    /// When to step and poll again, if nothing arrives before.
    pub fn poll_timeout(&self, now: Instant) -> Option<Instant> {
        if !self.is_running() {
            return None;
        }
        let wants_to_send = self.tasks.next_to_send().is_some() || self.events.waiting_since().is_some();
        let sending = (wants_to_send && self.flights.len() < WINDOW).then(|| self.budget.ready_at(now));
        let planning = (self.round.is_some() || self.tasks.next_to_plan().is_some()).then_some(now);
        [planning, self.tasks.next_timer(), sending].into_iter().flatten().min()
    }

    /// Whether nothing is waiting to be planned, retried, sent or answered. Wake-ups may be pending.
    pub fn is_idle(&self) -> bool {
        self.round.is_none()
            && self.tasks.are_settled()
            && self.flights.is_empty()
            && self.events.waiting_since().is_none()
    }

    /// Every Job and CronJob in the cache, as the JSON that the core would be given.
    pub fn workloads(&self) -> impl Iterator<Item = (&ObjectRef, &str)> {
        self.cache.jobs.all().chain(self.cache.cronjobs.all()).map(|workload| (&workload.object, &*workload.view))
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Whether the caches are filled, and no rival has turned up.
    pub fn is_running(&self) -> bool {
        self.cache.is_filled() && !self.halted
    }

    fn keep_time(&mut self, now: Instant) {
        if now < std::mem::replace(&mut self.latest_time, now).saturating_sub(1_000) {
            self.budget.rewind(now);
            self.tasks.rewind(now);
        }
        self.tasks.fire_timers(now);
    }

    /// Moves the task's pass on as far as it goes without a request.
    fn advance(&mut self, uid: &str, now: Instant) {
        if let Some(task) = self.tasks.get(uid)
            && let Some(events) = task.pass.as_mut().map(Pass::advance).filter(|events| !events.is_empty())
        {
            let object = task.object.clone();
            events.into_iter().for_each(|event| self.emit(now, &object, event));
        }
        self.tasks.refile(uid, now);
    }

    fn emit(&mut self, now: Instant, object: &ObjectRef, event: Event) {
        let Event { warning, reason, message, .. } = event.clone();
        if object.kind != Kind::Pod && self.events.raise(now, object, event) {
            self.notices.push_back(Notice::Event { object: object.clone(), warning, reason, message });
        }
    }

    fn report(&mut self, now: Instant, object: &ObjectRef, warning: bool, reason: &str, message: String) {
        self.emit(now, object, Event { warning, reason: reason.into(), message, once: false });
    }
}
