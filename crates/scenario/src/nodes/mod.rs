//! The scripted side of a cluster: a scheduler, kubelets, and what becomes of pods on a node that is lost.

mod admission;
mod container;
mod events;
mod follow;
mod forecast;
mod log;
mod log_request;
mod pod;
mod restart;
mod rules;
mod status;
mod sync_context;
mod worker;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use jobwright_wit::Instant;
use serde_json::{Value, json};

use self::admission::Admission;
pub use self::follow::FollowId;
use self::follow::LogFollowers;
pub use self::forecast::Forecast;
pub use self::log::LogQuery;
use self::pod::PodLifecycle;
use self::rules::Rules;
pub use self::rules::RunBehaviour;
use self::sync_context::SyncContext;
use crate::command::{Address, Command};
use crate::history::{Lineage, ObjectHistory};
use crate::json::{SECOND, meta, write_time};
use crate::load::Scenario;
use crate::setting::Setting;

/// A pod's watch may be ahead of its Job's, and its rules can depend on the Job. This is how long it waits.
const OWNER_TIMEOUT: i64 = 10 * SECOND;

pub struct Nodes {
    scenario: Arc<Scenario>,
    pub admission: Admission,
    prefix: String,
    kubelet_port: u16,
    /// A real scheduler and kubelet tend the pods. All that is left here is admission and the Eviction API.
    are_real: bool,
    /// The node that takes new pods.
    current: Option<String>,
    count: u32,
    /// Each pod is kept under its UID.
    pods: HashMap<String, PodLifecycle>,
    /// When to look at a pod again, with a serial number for a stable order.
    timers: BTreeSet<(Instant, u64, String)>,
    serial: u64,
    commands: VecDeque<Command>,
    pub followers: LogFollowers,
}

impl Nodes {
    pub fn new(scenario: Arc<Scenario>, setting: &Setting) -> Self {
        Self {
            scenario,
            admission: Admission::default(),
            prefix: setting.namespace.as_ref().map_or("node".into(), |namespace| format!("{namespace}-node")),
            kubelet_port: setting.kubelet_port,
            are_real: setting.has_real_nodes,
            current: None,
            count: 0,
            pods: HashMap::new(),
            timers: BTreeSet::new(),
            serial: 0,
            commands: VecDeque::new(),
            followers: LogFollowers::default(),
        }
    }

    pub fn observe(&mut self, now: Instant, pod: &Arc<Value>, is_gone: bool) {
        let uid = meta(pod, "uid");
        if is_gone {
            if let Some(lifecycle) = self.pods.remove(uid) {
                self.followers.update(uid, &lifecycle, true);
            }
        } else {
            self.pods.entry(uid.into()).or_insert_with(|| PodLifecycle::new(now, pod.clone())).pod = pod.clone();
            self.requeue(now, uid);
        }
    }

    pub fn poll_command(&mut self, now: Instant, history: &ObjectHistory) -> Option<Command> {
        while self.commands.is_empty() && self.timers.first().is_some_and(|(at, ..)| *at <= now) {
            let (.., uid) = self.timers.pop_first()?;
            if let Some(next) = self.sync_pod(now, &uid, history) {
                self.requeue(next, &uid);
            }
        }
        self.commands.pop_front()
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.timers.first().map(|(at, ..)| *at)
    }

    /// Each pod has one timer: its earliest.
    fn requeue(&mut self, at: Instant, uid: &str) {
        let Some(lifecycle) = self.pods.get_mut(uid).filter(|_| !self.are_real) else { return };
        self.serial += 1;
        if let Some((at, serial)) = lifecycle.timer.replace((at, self.serial)) {
            self.timers.remove(&(at, serial, uid.into()));
        }
        self.timers.insert((at, self.serial, uid.into()));
    }

    fn sync_pod(&mut self, now: Instant, uid: &str, history: &ObjectHistory) -> Option<Instant> {
        let entry = history.get(uid)?;
        let lifecycle = self.pods.get(uid)?;
        if !history.is_family_known(entry) && now < lifecycle.seen + OWNER_TIMEOUT {
            return Some(now + 50);
        }
        let node = if lifecycle.node().is_none() { self.open_node(now) } else { String::new() };
        let (script, lineage) = (&self.scenario.script, history.lineage(entry));
        let mut context = SyncContext { now, rules: Rules { script, lineage }, node, commands: &mut self.commands };
        let lifecycle = self.pods.get_mut(uid)?;
        let next = lifecycle.advance(&mut context);
        self.followers.update(uid, lifecycle, false);
        next
    }

    fn open_node(&mut self, now: Instant) -> String {
        let name = self.current.get_or_insert_with(|| {
            self.count += 1;
            let name = format!("{}-{}", self.prefix, self.count);
            let status = json!({
                "conditions": [{ "type": "Ready", "status": "True", "lastTransitionTime": write_time(now) }],
                "addresses": [{ "type": "InternalIP", "address": "127.0.0.1" }],
                "daemonEndpoints": { "kubeletEndpoint": { "Port": self.kubelet_port } },
            });
            let node = json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": name }, "status": status });
            self.commands.push_back(Command::Create(node));
            name
        });
        name.clone()
    }

    pub fn evict(&mut self, uid: &str, now: Instant) {
        if let Some(lifecycle) = self.pods.get_mut(uid) {
            lifecycle.evict(now, "EvictionByEvictionAPI", &mut self.commands);
        }
    }

    /// The node stops reporting.
    pub fn lose(&mut self, node: &str, now: Instant) {
        let ready = json!({
            "type": "Ready",
            "status": "Unknown",
            "reason": "NodeStatusUnknown",
            "lastTransitionTime": write_time(now),
        });
        self.commands.push_back(Command::MergeStatus(address(node), json!({ "status": { "conditions": [ready] } })));
        self.silence(node, now);
    }

    pub fn remove(&mut self, node: &str, now: Instant) {
        self.commands.push_back(Command::Delete(address(node), json!({})));
        self.silence(node, now);
    }

    fn silence(&mut self, node: &str, now: Instant) {
        self.current.take_if(|current| current == node);
        let on_node = self.pods.iter().filter(|(_, lifecycle)| lifecycle.node() == Some(node));
        for uid in on_node.map(|(uid, _)| uid.clone()).collect::<BTreeSet<_>>() {
            self.pods
                .entry(uid.clone())
                .and_modify(|lifecycle| lifecycle.node_lost_at = lifecycle.node_lost_at.or(Some(now)));
            self.requeue(now, &uid);
        }
    }

    pub fn forecast(&self, pod: &Value, lineage: Lineage) -> Forecast {
        Forecast::of(pod, &Rules { script: &self.scenario.script, lineage })
    }

    /// Returns `None` unless the container is running.
    pub fn follow(&mut self, uid: &str, query: &LogQuery<'_>) -> Option<FollowId> {
        self.pods.get(uid)?.is_running(query.container).then(|| self.followers.add(uid, query))
    }

    pub fn logs(&self, uid: &str, query: &LogQuery<'_>) -> Option<Result<Vec<u8>, String>> {
        Some(self.pods.get(uid)?.logs(query))
    }
}

fn address(node: &str) -> Address {
    Address { kind: "Node".into(), namespace: String::new(), name: node.into() }
}
