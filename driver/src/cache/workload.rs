//! What is kept of a Job or a CronJob.
//!
//! Both are read leniently. Whether one makes sense is for the core to say.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jobwright_wit::{Child, Condition, Entry, Instant, names};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::metadata::{Metadata, Owner};
use super::selector::Selector;
use super::store::{Head, Member};
use crate::{Kind, ObjectRef};

/// The server's limit on all the annotations of one object.
const ANNOTATION_LIMIT: usize = 256 << 10;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub struct Workload {
    pub object: ObjectRef,
    pub version: u64,
    pub generation: i64,
    pub deleting: bool,
    pub labels: BTreeMap<String, String>,
    /// Its annotations under `jobwright.dev/`.
    pub annotations: Vec<Entry>,
    /// The object as the core is given it.
    pub view: Box<str>,
    pub record_room: u32,
    /// The pod template of a Job or the Job template of a CronJob, whole.
    pub template: Box<str>,
    /// The `managedBy` of a Job, or of a CronJob's Jobs.
    pub managed_by: Option<String>,
    pub made_by_stock: bool,
    /// A Job's CronJob.
    pub owner: Option<Owner>,
    /// How a Job appears to its CronJob.
    pub child: Option<Child>,
    pub selector: Option<Selector>,
    pub has_ttl: bool,
    pub last_scheduled: Option<Instant>,
}

impl Member for Workload {
    fn read(head: &Head, json: &str) -> Option<Self> {
        let mut object: Value = serde_json::from_str(json).ok()?;
        let metadata = Metadata::deserialize(&object["metadata"]).unwrap_or_default();
        // The items of a list do not say what kind they are.
        let kind = if object["spec"].get("jobTemplate").is_some() { Kind::CronJob } else { Kind::Job };
        let (spec, status) = (&object["spec"], &object["status"]);
        let (template, job_spec) = if kind == Kind::Job {
            (&spec["template"], spec)
        } else {
            (&spec["jobTemplate"], &spec["jobTemplate"]["spec"])
        };
        let declared = metadata.annotations.iter().filter(|(key, _)| !names::RECORDS.contains(&key.as_str()));
        let owner = metadata.controller("CronJob");
        let mut workload = Self {
            object: ObjectRef {
                kind,
                namespace: head.namespace.clone(),
                name: head.name.clone(),
                uid: head.uid.clone(),
            },
            version: head.version(),
            generation: metadata.generation,
            deleting: metadata.deletion_timestamp.is_some(),
            annotations: metadata.ours(),
            view: Box::default(),
            record_room: ANNOTATION_LIMIT.saturating_sub(declared.map(|(key, value)| key.len() + value.len()).sum())
                as u32,
            template: template.to_string().into(),
            managed_by: job_spec["managedBy"].as_str().map(Into::into),
            made_by_stock: metadata.is_made_by_stock(),
            child: owner.as_ref().map(|_| child(head, &metadata, &object)),
            owner,
            selector: Option::deserialize(&spec["selector"]).unwrap_or_default(),
            has_ttl: spec["ttlSecondsAfterFinished"].is_number(),
            last_scheduled: time(&status["lastScheduleTime"]),
            labels: metadata.labels,
        };
        trim(&mut object);
        workload.view = object.to_string().into();
        Some(workload)
    }

    fn group(&self) -> Option<&str> {
        self.owner.as_ref().map(|owner| owner.uid.as_str())
    }
}

impl Workload {
    /// The annotations that users set, as opposed to our records.
    pub fn options(&self) -> impl Iterator<Item = &Entry> {
        self.annotations.iter().filter(|entry| !names::RECORDS.contains(&entry.key.as_str()))
    }

    /// Whether a call about its CronJob would be the same, the version aside.
    pub fn is_like_child(&self, other: &Self) -> bool {
        let unversioned =
            |job: &Self| job.child.clone().map(|child| Child { resource_version: String::new(), ..child });
        self.owner == other.owner && unversioned(self) == unversioned(other)
    }
}

fn child(head: &Head, metadata: &Metadata, job: &Value) -> Child {
    let (spec, status) = (&job["spec"], &job["status"]);
    let annotation = |key| metadata.annotations.get(key);
    let text = |field: &Value| field.as_str().unwrap_or_default().to_owned();
    let number = |field: &Value| field.as_u64().unwrap_or(0) as u32;
    let holding = status["conditions"].as_array().into_iter().flatten().filter(|held| held["status"] == "True");
    let condition = |held: &Value| Condition {
        kind: text(&held["type"]),
        reason: text(&held["reason"]),
        message: text(&held["message"]),
        since: time(&held["lastTransitionTime"]),
    };
    Child {
        name: head.name.clone(),
        uid: head.uid.clone(),
        resource_version: head.version().to_string(),
        created: metadata.created(),
        deleting: metadata.deletion_timestamp.is_some(),
        scheduled_for: time(&job["metadata"]["annotations"][names::SCHEDULED_TIMESTAMP]),
        manual: annotation(names::INSTANTIATE).is_some_and(|how| how == "manual"),
        managed_by: spec["managedBy"].as_str().map(Into::into),
        suspended: spec["suspend"] == true,
        started: time(&status["startTime"]),
        completed: time(&status["completionTime"]),
        active: number(&status["active"]),
        terminating: number(&status["terminating"]),
        conditions: holding.map(condition).collect(),
        failures: annotation(names::FAILURES).cloned(),
        extensions: Vec::new(),
    }
}

fn time(field: &Value) -> Option<Instant> {
    field.as_str()?.parse().ok().map(Timestamp::as_millisecond)
}

/// A Job or CronJob as the core is given it.
pub fn trimmed(json: &str) -> serde_json::Result<String> {
    let mut object = serde_json::from_str(json)?;
    trim(&mut object);
    Ok(object.to_string())
}

/// Leaves out the bulk, which is also where secrets are: no environment or argument reaches the core.
fn trim(object: &mut Value) {
    if let Some(metadata) = fields(object, "/metadata") {
        metadata.remove("managedFields");
    }
    if let Some(annotations) = fields(object, "/metadata/annotations") {
        annotations.remove(LAST_APPLIED);
    }
    for path in ["/spec/template/spec", "/spec/jobTemplate/spec/template/spec"] {
        let Some(pod) = fields(object, path) else { continue };
        pod.retain(|key, value| {
            !(value.is_object() || value.is_array()) || key == "containers" || key == "initContainers"
        });
        for container in pod.values_mut().filter_map(Value::as_array_mut).flatten().filter_map(Value::as_object_mut) {
            container.retain(|key, _| key == "name" || key == "restartPolicy");
        }
    }
}

fn fields<'a>(object: &'a mut Value, path: &str) -> Option<&'a mut Map<String, Value>> {
    object.pointer_mut(path)?.as_object_mut()
}
