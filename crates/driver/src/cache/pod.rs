//! The few facts that are kept of a pod.

use jiff::Timestamp;
use jobwright_wit::{Claim, Deletion, Entry, Phase, Pod, names};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::metadata::{Metadata, Owner, Text};
use super::selector::Labels;
use super::store::{Cacheable, ObjectVersion};
use crate::object_ref::{Kind, ObjectRef};

const CONTAINER_LISTS: [&str; 3] = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"];

pub struct CachedPod {
    /// The `claim` in here is a placeholder, which each snapshot sets for the Job that it is about.
    pub facts: Pod,
    /// The pod as `explain` is given it. It is empty if it has no Job and is not tracked.
    pub explained: Box<str>,
    pub namespace: Box<str>,
    pub version: u64,
    pub labels: Labels,
    /// The Job that controls the pod. Pods that something else controls are not kept.
    pub owner: Option<Owner>,
    /// A container waits, and its status has a message that says why.
    is_blocked: bool,
    /// Why its spec or status could not be read. Its Job cannot be planned then.
    pub unreadable: Option<Box<str>>,
}

/// A part whose type is [`IgnoredAny`] may hold anything, so the metadata of a malformed pod can still be read.
#[derive(Deserialize)]
struct Parts<'a, Spec, Status> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    spec: Option<Spec>,
    status: Option<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    active_deadline_seconds: Option<i64>,
    termination_grace_period_seconds: Option<i64>,
    init_containers: Vec<Container>,
    scheduling_gates: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: String,
    restart_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Status<'a> {
    phase: Text<'a>,
    start_time: Option<Timestamp>,
    conditions: Vec<Condition<'a>>,
    container_statuses: Vec<ContainerStatus>,
    init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Condition<'a> {
    r#type: Text<'a>,
    status: Text<'a>,
    last_transition_time: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    name: String,
    restart_count: u32,
    state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    waiting: Option<Waiting>,
    terminated: Option<Terminated>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Waiting {
    message: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    exit_code: i32,
    finished_at: Option<Timestamp>,
}

impl Cacheable for CachedPod {
    fn read(json: &str) -> Option<(ObjectVersion, Self)> {
        let (metadata, rest) = match serde_json::from_str::<Parts<Spec, Status>>(json) {
            Ok(parts) => (parts.metadata, Ok((parts.spec.unwrap_or_default(), parts.status.unwrap_or_default()))),
            Err(error) => (serde_json::from_str::<Parts<IgnoredAny, IgnoredAny>>(json).ok()?.metadata, Err(error)),
        };
        let (seen, owner) = (metadata.object_version()?, metadata.controller("Job"));
        if owner.is_none() && metadata.has_controller() {
            return None;
        }
        let mut facts = from_metadata(&seen, &metadata);
        let is_blocked = rest.as_ref().is_ok_and(|(_, status)| status.is_blocked());
        let completed = rest.and_then(|(spec, status)| complete(&mut facts, &spec, &status, json));
        let explained = (owner.is_some() || facts.tracked).then(|| super::explained::pod(json).ok());
        let pod = Self {
            explained: explained.flatten().unwrap_or_default(),
            facts,
            namespace: metadata.namespace.as_str().into(),
            version: seen.version,
            labels: metadata.labels(),
            owner,
            is_blocked,
            unreadable: completed.err().map(|error| error.to_string().into()),
        };
        Some((seen, pod))
    }

    /// Pods with no controller go by their namespace, which cannot be taken for a UID of a Job that selects them.
    fn group(&self) -> Option<&str> {
        Some(self.owner.as_ref().map_or(&self.namespace, |owner| &owner.uid))
    }

    fn inherit(&mut self, earlier: &Self) {
        let blocked = match earlier.is_blocked {
            true => earlier.facts.detail.as_deref(),
            false => Entry::find(&earlier.facts.extensions, names::BLOCKED_DETAIL),
        };
        // A pod with no detail has got over it.
        if let Some(detail) = blocked.filter(|_| !self.is_blocked && self.facts.detail.is_some()) {
            self.facts.extensions.push(Entry::new(names::BLOCKED_DETAIL, detail));
        }
    }
}

impl CachedPod {
    pub fn object(&self) -> ObjectRef {
        let Pod { name, uid, .. } = &self.facts;
        ObjectRef { kind: Kind::Pod, namespace: self.namespace.to_string(), name: name.clone(), uid: uid.clone() }
    }

    /// Whether it has yet to end. One that was deleted with no grace period is given up on, whatever finalizer keeps it.
    pub fn is_live(&self) -> bool {
        !self.facts.is_terminal() && self.facts.deletion.is_none_or(|deletion| deletion.grace_seconds != 0)
    }

    /// Returns null if the pod has no `detail`, which means that its containers run for the first time.
    pub fn container_status(&self, name: &str) -> Value {
        let detail: Value =
            self.facts.detail.as_deref().and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        let lists = CONTAINER_LISTS.iter().filter_map(|list| detail["status"][list].as_array());
        lists.flatten().find(|container| container["name"] == name).cloned().unwrap_or_default()
    }

    /// Whether a call about its Job would be the same.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.facts, &self.labels, &self.owner, &self.unreadable)
            == (&other.facts, &other.labels, &other.owner, &other.unreadable)
    }
}

fn from_metadata(seen: &ObjectVersion, metadata: &Metadata) -> Pod {
    let number = |key| metadata.annotation(key).and_then(|value| value.parse::<i32>().ok()?.try_into().ok());
    let grace_seconds = metadata.deletion_grace_period_seconds.unwrap_or(0);
    Pod {
        deletion: metadata.deletion_timestamp.map(|due| Deletion { due: due.as_millisecond(), grace_seconds }),
        tracked: metadata.finalizers.iter().any(|finalizer| **finalizer == *names::TRACKING_FINALIZER),
        index: number(names::COMPLETION_INDEX),
        failure_count: number(names::INDEX_FAILURE_COUNT).unwrap_or(0),
        ignored_failure_count: number(names::INDEX_IGNORED_FAILURE_COUNT).unwrap_or(0),
        annotations: metadata.ours(),
        ..Pod::new(metadata.name.clone(), seen.uid.to_string(), Claim::Unowned, metadata.created())
    }
}

fn complete(pod: &mut Pod, spec: &Spec, status: &Status, json: &str) -> serde_json::Result<()> {
    let is_sidecar = |container: &&ContainerStatus| spec.sidecars().any(|name| name == container.name);
    let sidecars = || status.init_container_statuses.iter().filter(is_sidecar);
    let all = || status.container_statuses.iter().chain(&status.init_container_statuses);
    let ready = status.conditions.iter().find(|condition| &*condition.r#type == "Ready");
    let ends = status.container_statuses.iter().chain(sidecars());
    let ends: Option<Vec<_>> = ends.map(|container| container.state.terminated.as_ref()?.finished_at).collect();

    pod.phase = match &*status.phase {
        "" | "Pending" => Phase::Pending,
        "Running" => Phase::Running,
        "Succeeded" => Phase::Succeeded,
        "Failed" => Phase::Failed,
        _ => Phase::Unknown,
    };
    pod.node = spec.node_name.clone().filter(|node| !node.is_empty());
    pod.ready = ready.is_some_and(|ready| &*ready.status == "True");
    pod.ready_changed = ready.and_then(|ready| ready.last_transition_time).map(Timestamp::as_millisecond);
    pod.gated = !spec.scheduling_gates.is_empty();
    pod.started = status.start_time.map(Timestamp::as_millisecond);
    pod.finished = ends.and_then(|ends| ends.into_iter().max()).map(Timestamp::as_millisecond);
    pod.active_deadline_seconds = spec.active_deadline_seconds;
    pod.restarts = all().fold(0, |sum, container| sum.saturating_add(container.restart_count));
    pod.most_container_restarts = status.container_statuses.iter().map(|it| it.restart_count).max().unwrap_or(0);
    pod.most_sidecar_restarts = sidecars().map(|sidecar| sidecar.restart_count).max().unwrap_or(0);

    let troubled = |it: &ContainerStatus| {
        it.state.waiting.is_some() || it.state.terminated.as_ref().is_some_and(|end| end.exit_code != 0)
    };
    let marked = pod.deletion.is_some() || Entry::find(&pod.annotations, names::STOPPED_POD).is_some();
    let needs_detail = match pod.phase {
        // It may have exited with 0 only because it was told to stop.
        Phase::Succeeded => marked,
        Phase::Pending => !status.conditions.is_empty() || all().next().is_some(),
        Phase::Running => pod.restarts > 0 || marked || all().any(troubled),
        Phase::Failed | Phase::Unknown => true,
    };
    if needs_detail {
        pod.detail = Some(detail_of(json)?);
    }
    Ok(())
}

/// The contract's `detail` of a whole pod, even if all is well with it.
pub fn detail_of(json: &str) -> serde_json::Result<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Whole {
        spec: Option<Spec>,
        status: Option<Map<String, Value>>,
    }
    let Whole { spec, status } = serde_json::from_str(json)?;
    let (spec, mut status) = (spec.unwrap_or_default(), status.unwrap_or_default());
    status.retain(|key, _| ["reason", "message", "conditions"].iter().chain(&CONTAINER_LISTS).any(|kept| kept == key));
    for list in CONTAINER_LISTS {
        let bulk = ["containerID", "imageID", "volumeMounts", "resources", "allocatedResources", "user"];
        let containers = status.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for container in containers.filter_map(Value::as_object_mut) {
            container.retain(|key, _| !bulk.contains(&key.as_str()));
        }
    }
    let (sidecars, grace) = (Vec::from_iter(spec.sidecars()), spec.termination_grace_period_seconds);
    Ok(json!({ "sidecars": sidecars, "status": status, "terminationGracePeriodSeconds": grace }).to_string())
}

impl Status<'_> {
    fn is_blocked(&self) -> bool {
        let mut containers = self.container_statuses.iter().chain(&self.init_container_statuses);
        containers.any(|container| container.state.waiting.as_ref().is_some_and(|waiting| waiting.message.is_some()))
    }
}

impl Spec {
    fn sidecars(&self) -> impl Iterator<Item = &str> {
        self.init_containers.iter().filter(|init| init.restart_policy == "Always").map(|init| init.name.as_str())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::WatchStore;
    use super::*;

    #[test]
    fn why_a_container_waited_outlasts_the_kubelets_reset_but_not_a_start() {
        let (mut store, mut version) = (WatchStore::<CachedPod>::default(), 0);
        let mut blocked_detail = |phase: &str, state: Value| {
            version += 1;
            let metadata = json!({"name": "p", "uid": "u", "resourceVersion": version.to_string()});
            let status = json!({"phase": phase, "containerStatuses": [{"name": "main", "state": state}]});
            store.handle_reply(&json!({"metadata": metadata, "status": status}).to_string()).unwrap();
            let detail = Entry::find(&store.get("u").unwrap().facts.extensions, names::BLOCKED_DETAIL);
            detail.map(|detail| detail.contains("no such image"))
        };
        assert_eq!(blocked_detail("Pending", json!({"waiting": {"message": "no such image"}})), None);
        assert_eq!(blocked_detail("Pending", json!({"waiting": {"reason": "ContainerCreating"}})), Some(true));
        assert_eq!(blocked_detail("Failed", json!({"terminated": {"exitCode": 137}})), Some(true));
        assert_eq!(blocked_detail("Running", json!({"running": {}})), None);
    }
}
