//! What lies between the driver and the API server. It is instant and faultless, unless it is given [`NetworkFaults`].

use std::rc::Rc;

use fastrand::Rng;
use jobwright_driver::{JOB_POD_LABEL, Notice, Refusal, Reply, Request, RequestId, Resource, Verb};
use jobwright_scenario::FollowId;
use jobwright_wit::Instant;
use serde_json::Value;

use crate::server::{Object, ObjectChange};
use crate::timer_queue::TimerQueue;

const WATCHES: usize = Resource::WATCHED.len();

/// Chances are out of 100, for each request. Delays are upper bounds, in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct NetworkFaults {
    /// The request is turned down or dropped.
    pub failure: u8,
    /// It takes effect, and the reply says otherwise or never comes.
    pub lost_reply: u8,
    /// The controller dies just after it has taken effect.
    pub crash: u8,
    pub latency: i64,
    /// Each watched resource has its own lag, in the order of [`Resource::WATCHED`].
    pub lag: [i64; WATCHES],
    /// How long a write to a Job's status can outlive the controller that sent it.
    pub late_writes: i64,
    /// Rewrites each reply. Tests plant bugs with it.
    pub tamper: Option<fn(&mut Reply)>,
}

pub enum Packet {
    Request(Request),
    Reply(RequestId, Reply),
    /// The server is asked for a list.
    List(Resource),
    Listing(Resource, Vec<Rc<Object>>, u64),
    Change(ObjectChange),
}

pub struct Network {
    pub faults: NetworkFaults,
    /// The requests that follow a log, and so stay open until a container ends.
    pub followers: Vec<(RequestId, FollowId)>,
    packets: TimerQueue<Packet>,
    /// This holds the time at which the latest event of each open watch arrives, so that a later one cannot overtake
    /// it.
    watches: [Option<Instant>; WATCHES],
    /// The watch of pods has a label selector.
    is_narrowed: bool,
    rng: Rng,
}

impl Network {
    pub fn new(seed: u64) -> Self {
        Self {
            faults: NetworkFaults::default(),
            followers: Vec::new(),
            packets: TimerQueue::default(),
            watches: [None; WATCHES],
            is_narrowed: false,
            rng: Rng::with_seed(seed),
        }
    }

    pub fn next(&self) -> Option<Instant> {
        self.packets.next()
    }

    pub fn receive(&mut self, now: Instant) -> Option<Packet> {
        self.packets.pop_due(now)
    }

    pub fn send(&mut self, now: Instant, packet: Packet) {
        let watched = match &packet {
            Packet::Request(_) | Packet::Reply(..) | Packet::List(_) => {
                return self.packets.add(now + self.rng.i64(0..=self.faults.latency), packet);
            }
            Packet::Listing(resource, ..) => watch_index(*resource).inspect(|index| self.watches[*index] = Some(now)),
            Packet::Change(change) => watch_index(change.object.key.resource),
        };
        if let Some((index, latest)) = watched.and_then(|index| Some((index, self.watches[index].as_mut()?))) {
            *latest = (*latest).max(now + self.rng.i64(0..=self.faults.lag[index]));
            self.packets.add(*latest, packet);
        }
    }

    /// Sends what the watches show of a change. To a watch with a selector, a pod that stops matching is deleted.
    pub fn report(&mut self, now: Instant, change: ObjectChange) {
        let is_watched = |object: &Object| {
            !self.is_narrowed
                || object.key.resource != Resource::Pods
                || object.metadata()["labels"][JOB_POD_LABEL].is_string()
        };
        if is_watched(&change.object) {
            self.send(now, Packet::Change(change));
        } else if let Some(before) = change.before.filter(|before| is_watched(before)) {
            let mut last = Value::clone(&before.value);
            last["metadata"]["resourceVersion"] = change.object.metadata()["resourceVersion"].clone();
            let object = Object::new(before.key.clone(), last);
            self.send(now, Packet::Change(ObjectChange { before: Some(before), object, removed: true }));
        }
    }

    /// Narrows or widens the watch of pods, as the driver asks.
    pub fn handle_notice(&mut self, now: Instant, notice: &Notice) {
        match notice {
            Notice::PodWatchNarrowed => self.is_narrowed = true,
            Notice::PodWatchWidened { .. } => {
                self.is_narrowed = false;
                self.relist(now, Resource::Pods);
            }
            _ => {}
        }
    }

    /// Drops the watch and the news that is on its way. A list at `at` takes their place.
    pub fn relist(&mut self, at: Instant, resource: Resource) {
        if let Some(index) = watch_index(resource) {
            self.watches[index] = None;
        }
        self.packets.retain(|packet| match packet {
            Packet::List(of) | Packet::Listing(of, ..) => *of != resource,
            Packet::Change(change) => change.object.key.resource != resource,
            Packet::Request(_) | Packet::Reply(..) => true,
        });
        self.send(at, Packet::List(resource));
    }

    pub fn disconnect(&mut self) {
        let mut lost = std::mem::take(&mut self.packets);
        (self.watches, self.followers, self.is_narrowed) = Default::default();
        while let Some((due, packet)) =
            lost.next().zip(lost.pop_due(Instant::MAX)).filter(|_| self.faults.late_writes > 0)
        {
            if let Packet::Request(request @ Request { resource: Resource::Jobs, verb: Verb::PatchStatus(_), .. }) =
                packet
            {
                // The next controller numbers its requests afresh, and must not take the reply for its own.
                let request = Request { id: RequestId(u64::MAX), ..request };
                self.packets.add(due + self.rng.i64(0..=self.faults.late_writes), Packet::Request(request));
            }
        }
    }

    /// The reply to a request that is not to reach the server.
    pub fn inject_failure(&mut self) -> Option<Reply> {
        self.happens(self.faults.failure).then(|| match self.rng.u8(..5) {
            0 => Reply::Refused(Refusal::new(409, "Conflict", "the object has been modified")),
            1 => Reply::Refused(Refusal {
                retry_after_seconds: Some(1),
                is_overload: true,
                ..Refusal::new(429, "TooManyRequests", "slow down")
            }),
            _ => self.no_answer(),
        })
    }

    /// Returns what the driver gets in place of the server's reply, or `None` if the controller crashes first.
    pub fn relay(&mut self, mut reply: Reply) -> Option<Reply> {
        if let Some(tamper) = self.faults.tamper {
            tamper(&mut reply);
        }
        let reply = if self.happens(self.faults.lost_reply) { self.no_answer() } else { reply };
        (!self.happens(self.faults.crash)).then_some(reply)
    }

    fn no_answer(&mut self) -> Reply {
        match self.rng.choice([0, 500, 503, 504]) {
            Some(code @ 500..) => Reply::Refused(Refusal::new(code, "InternalError", "the server is in trouble")),
            _ => Reply::Lost("the connection was reset".into()),
        }
    }

    fn happens(&mut self, chance: u8) -> bool {
        chance > 0 && self.rng.u8(..100) < chance
    }
}

fn watch_index(resource: Resource) -> Option<usize> {
    Resource::WATCHED.iter().position(|watched| *watched == resource)
}
