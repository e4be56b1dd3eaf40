//! The loop itself. Its parts are in the order in which data flows: `watches`, `planning`, `sending`, `replies`.
//! Waking the Jobs that wait for other objects is in `waiting`, and which pods are watched in `pod_watch`.
//! What the replies about a CronJob's history mean is in `history`, and logs that outlast a plan are in `following`.

mod follower;
mod following;
mod history;
mod planning;
mod pod_watch;
mod replies;
mod sending;
mod survey;
mod waiting;
mod watches;

use std::collections::{HashMap, VecDeque};

use fastrand::Rng;
use jobwright_wit::{Event, Instant, names};

use self::follower::LogFollower;
pub use self::pod_watch::JOB_POD_LABEL;
use self::pod_watch::PodWatch;
use crate::api::{RequestId, Resource};
use crate::budget::TokenBucket;
use crate::cache::{Cache, Uid};
use crate::config::Config;
use crate::events::{Events, PendingEvent};
use crate::notice::Notice;
use crate::object_ref::{Kind, ObjectRef};
use crate::pass::Op;
use crate::records;
use crate::related::{Subscriptions, Topic};
use crate::window::Window;
use crate::work_queue::WorkQueue;

/// A driver that has been leader once is not used again: the next term starts with a new one, and so from fresh lists.
pub struct Driver {
    config: Config,
    cache: Cache,
    pod_watch: PodWatch,
    tasks: WorkQueue,
    subscriptions: Subscriptions,
    events: Events,
    budget: TokenBucket,
    window: Window,
    /// The requests that await their replies, each with its namespace.
    in_flight: HashMap<RequestId, (String, InFlight)>,
    /// These await their replies too, but take no place in the window.
    followers: HashMap<RequestId, LogFollower>,
    notices: VecDeque<Notice>,
    /// A resync wakes every object in turn. It has got as far as this kind and this UID.
    resync: Option<(Kind, String)>,
    rng: Rng,
    requests_sent: u64,
    latest_time: Instant,
    /// The namespace that the latest step worked for.
    last_planned: Option<String>,
}

/// A request that awaits its reply.
enum InFlight {
    Event(PendingEvent),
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
            pod_watch: PodWatch::default(),
            tasks: WorkQueue::default(),
            subscriptions: Subscriptions::default(),
            events: Events::new(config.seed),
            budget: TokenBucket::new(config.qps, config.burst),
            window: Window::default(),
            in_flight: HashMap::new(),
            followers: HashMap::new(),
            notices: VecDeque::new(),
            resync: None,
            rng: Rng::with_seed(config.seed),
            requests_sent: 0,
            latest_time: Instant::MIN,
            last_planned: None,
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
        let wants_to_send = self.tasks.has_one_to_send(has_room(&self.window, &self.in_flight));
        let sending = wants_to_send.then(|| self.budget.ready_at(now));
        let planning = (self.resync.is_some() || self.tasks.has_one_to_plan()).then_some(now);
        [planning, self.tasks.next_timer(), self.events.next_due(), sending].into_iter().flatten().min()
    }

    /// Whether nothing is waiting to be planned, retried, sent or answered. Wake-ups and events may be pending.
    pub fn is_idle(&self) -> bool {
        self.resync.is_none() && self.tasks.is_idle() && self.in_flight.is_empty()
    }

    /// Every Job and CronJob in the cache, with its JSON. A CronJob's records are not in that.
    pub fn workloads(&self) -> impl Iterator<Item = (&ObjectRef, &str)> {
        self.cache.jobs.all().chain(self.cache.cronjobs.all()).map(|workload| (&workload.object, &*workload.view))
    }

    /// Returns the record of a CronJob's runs, wherever it is stored.
    pub fn runs(&self, cronjob: &ObjectRef) -> Option<&str> {
        records::current(&self.cache, self.config.mode, self.cache.cronjobs.get(&cronjob.uid)?, names::RUNS)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Whether the caches are filled.
    pub fn is_running(&self) -> bool {
        self.cache.is_filled()
    }

    fn fire_timers(&mut self, now: Instant) {
        if now < std::mem::replace(&mut self.latest_time, now).saturating_sub(1_000) {
            self.budget.rewind(now);
            self.window.rewind(now);
            self.tasks.rewind(now);
        }
        self.review_pod_watch(now);
        while let Some(uid) = self.tasks.next_due(now) {
            self.advance(&uid, now);
        }
    }

    /// Moves the task's pass on as far as it goes without a request.
    fn advance(&mut self, uid: &str, now: Instant) {
        if let Some(task) = self.tasks.get(uid)
            && let Some(pass) = &mut task.pass
        {
            if pass.history_deadline.is_some_and(|until| until <= now) {
                pass.stop_waiting_for_history();
            }
            let (events, records) = pass.advance();
            let recorded = pass.subject.clone().filter(|_| !records.is_empty());
            if !events.is_empty() {
                let object = task.object.clone();
                events.into_iter().for_each(|event| self.emit(now, &object, event));
            }
            if let Some(subject) = recorded {
                records::keep(&mut self.cache, self.config.mode, &subject, records);
                if subject.object.kind == Kind::CronJob {
                    self.publish(now, &subject.object.namespace, Topic::CronJob(subject.object.name.clone()));
                }
            }
        }
        self.tasks.requeue(uid, now);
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

/// Whether a namespace may send a request.
fn has_room(window: &Window, in_flight: &HashMap<RequestId, (String, InFlight)>) -> impl Fn(&str) -> bool {
    move |namespace| window.has_room(in_flight.values().map(|(namespace, _)| namespace), namespace)
}
