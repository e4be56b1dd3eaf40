//! Kubernetes events: repeats are merged, floods are cut off, and they are sent when nothing else needs the budget.

use std::collections::VecDeque;

use jiff::Timestamp;
use jobwright_json::object;
use jobwright_wit::{Event, Instant};

use crate::budget::Bucket;
use crate::recent::Recent;
use crate::requests::Draft;
use crate::{Kind, ObjectRef, PatchKind, Reply, Resource, Verb};

const QUEUE_LIMIT: usize = 10_000;
const MEMORY: usize = 8_192;
/// What `events.k8s.io` accepts.
const MESSAGE_LIMIT: usize = 1_024;
const ATTEMPTS: u8 = 5;
/// For each object and reason.
const BURST: u32 = 25;
const PER_SECOND: f64 = 1.0 / 30.0;

pub struct Pending {
    pub object: ObjectRef,
    event: Event,
    key: u64,
    pub raised: Instant,
    attempts: u8,
}

#[derive(Default)]
struct Series {
    count: u32,
    /// The suffix of its name, once it has been sent.
    stored: Option<u64>,
    queued: bool,
}

pub struct Events {
    queue: VecDeque<Pending>,
    series: Recent<u64, Series>,
    buckets: Recent<u64, Option<Bucket>>,
    seed: u64,
}

impl Events {
    pub fn new(seed: u64) -> Self {
        Self { queue: VecDeque::new(), series: Recent::new(MEMORY), buckets: Recent::new(MEMORY), seed }
    }

    /// Says whether it is news, which an event that is to be emitted once is only the first time.
    pub fn raise(&mut self, now: Instant, object: &ObjectRef, mut event: Event) -> bool {
        event.message.truncate(event.message.floor_char_boundary(MESSAGE_LIMIT));
        let key = hash(&[&object.uid, &event.reason, &event.message]);
        let series = self.series.entry(key);
        if event.once && series.count > 0 {
            return false;
        }
        series.count += 1;
        let bucket =
            self.buckets.entry(hash(&[&object.uid, &event.reason])).get_or_insert(Bucket::new(PER_SECOND, BURST));
        if !series.queued && bucket.ready_at(now) <= now && self.queue.len() < QUEUE_LIMIT {
            bucket.take(now);
            series.queued = true;
            self.queue.push_back(Pending { object: object.clone(), event, key, raised: now, attempts: 0 });
        }
        true
    }

    pub fn waiting_since(&self) -> Option<Instant> {
        self.queue.front().map(|pending| pending.raised)
    }

    pub fn next(&mut self) -> Option<(Pending, Draft)> {
        let pending = self.queue.pop_front()?;
        let Pending { object, event, key, raised, .. } = &pending;
        let series = self.series.entry(*key);
        let is_repeat = series.stored.is_some();
        // With a name that follows from its content, the server refuses a second copy even after a restart.
        let suffix = *series.stored.get_or_insert(if event.once { *key } else { key ^ self.seed ^ *raised as u64 });
        series.queued = false;
        let name = format!("{}.{suffix:016x}", object.name);
        let time = Timestamp::from_second(raised.div_euclid(1000)).unwrap_or_default().to_string();
        let component = if object.kind == Kind::CronJob { "cronjob-controller" } else { "job-controller" };
        let verb = if is_repeat {
            Verb::Patch(PatchKind::Merge, object! { "count": series.count, "lastTimestamp": time })
        } else {
            let ObjectRef { kind, namespace, name: object_name, uid } = object;
            Verb::Create(object! {
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": object! { "name": &name, "namespace": namespace },
                "involvedObject": object! { "apiVersion": "batch/v1", "kind": kind.as_str(), "namespace": namespace, "name": object_name, "uid": uid },
                "type": if event.warning { "Warning" } else { "Normal" },
                "reason": &event.reason,
                "message": &event.message,
                "source": object! { "component": component },
                "reportingComponent": jobwright_wit::names::MANAGED_BY,
                "firstTimestamp": &time,
                "lastTimestamp": time,
                "count": series.count.max(1),
            })
        };
        Some((pending, Draft::new(Resource::Events, &name, verb)))
    }

    pub fn handle_reply(&mut self, mut pending: Pending, reply: &Reply) {
        // A 404 to a repeat means that the event has expired.
        let is_worth_retrying = match reply {
            Reply::Done(_) => false,
            Reply::Refused(refusal) => matches!(refusal.code, 404 | 429 | 500..),
            Reply::Lost(_) => true,
        };
        pending.attempts += 1;
        if is_worth_retrying && pending.attempts < ATTEMPTS {
            let series = self.series.entry(pending.key);
            series.stored = None;
            if !std::mem::replace(&mut series.queued, true) {
                self.queue.push_back(pending);
            }
        }
    }
}

/// FNV-1a. It names stored events, so it must not change.
fn hash(parts: &[&str]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
