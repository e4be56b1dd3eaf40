//! What is kept of a Job or a CronJob.
//!
//! Specs and statuses are read leniently, field by field. Whether one makes sense is for the core to say.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jobwright_wit::{Child, Condition, Entry, Instant, names};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::metadata::{Metadata, Owner};
use super::selector::Selector;
use super::store::{Head, Member};
use super::trim::trimmed;
use crate::{Kind, ObjectRef};

/// The server's limit on all the annotations of one object.
const ANNOTATION_LIMIT: usize = 256 << 10;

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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parts<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    spec: Spec<'a>,
    status: Status,
}

/// Of a Job or a CronJob.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    #[serde(borrow)]
    template: Option<&'a RawValue>,
    #[serde(borrow)]
    job_template: Option<&'a RawValue>,
    managed_by: Value,
    selector: Value,
    suspend: Value,
    ttl_seconds_after_finished: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JobTemplate<'a> {
    #[serde(borrow)]
    spec: Spec<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    active: Value,
    terminating: Value,
    start_time: Value,
    completion_time: Value,
    last_schedule_time: Value,
    conditions: Option<Vec<HeldCondition>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HeldCondition {
    r#type: Value,
    status: Value,
    reason: Value,
    message: Value,
    last_transition_time: Value,
}

impl Member for Workload {
    fn read(head: &Head, json: &str) -> Option<Self> {
        let parts: Parts = serde_json::from_str(json).ok()?;
        let Parts { metadata, spec, status } = &parts;
        // The items of a list do not say what kind they are.
        let kind = if spec.job_template.is_some() { Kind::CronJob } else { Kind::Job };
        let inner = spec.job_template.and_then(|template| serde_json::from_str::<JobTemplate>(template.get()).ok());
        let job_spec = inner.as_ref().map_or(spec, |template| &template.spec);
        let declared = metadata.annotations.iter().filter(|(key, _)| !names::RECORDS.contains(&key.as_str()));
        let owner = metadata.controller("CronJob");
        Some(Self {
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
            view: trimmed(json).ok()?.as_str().into(),
            record_room: ANNOTATION_LIMIT.saturating_sub(declared.map(|(key, value)| key.len() + value.len()).sum())
                as u32,
            template: spec.job_template.or(spec.template).map_or("null", RawValue::get).into(),
            managed_by: job_spec.managed_by.as_str().map(Into::into),
            made_by_stock: metadata.is_made_by_stock(),
            child: owner.as_ref().map(|_| child(head, &parts)),
            owner,
            selector: Option::deserialize(&spec.selector).unwrap_or_default(),
            has_ttl: spec.ttl_seconds_after_finished.is_number(),
            last_scheduled: status.last_schedule_time.as_str().and_then(time),
            labels: parts.metadata.labels,
        })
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

fn child(head: &Head, Parts { metadata, spec, status }: &Parts) -> Child {
    let annotation = |key| metadata.annotations.get(key);
    let text = |field: &Value| field.as_str().unwrap_or_default().to_owned();
    let number = |field: &Value| field.as_u64().unwrap_or(0) as u32;
    let holding = status.conditions.iter().flatten().filter(|held| held.status == "True");
    let condition = |held: &HeldCondition| Condition {
        kind: text(&held.r#type),
        reason: text(&held.reason),
        message: text(&held.message),
        since: held.last_transition_time.as_str().and_then(time),
    };
    Child {
        name: head.name.clone(),
        uid: head.uid.clone(),
        resource_version: head.version().to_string(),
        created: metadata.created(),
        deleting: metadata.deletion_timestamp.is_some(),
        scheduled_for: annotation(names::SCHEDULED_TIMESTAMP).and_then(|slot| time(slot)),
        manual: annotation(names::INSTANTIATE).is_some_and(|how| how == "manual"),
        managed_by: spec.managed_by.as_str().map(Into::into),
        suspended: spec.suspend == true,
        started: status.start_time.as_str().and_then(time),
        completed: status.completion_time.as_str().and_then(time),
        active: number(&status.active),
        terminating: number(&status.terminating),
        conditions: holding.map(condition).collect(),
        failures: annotation(names::FAILURES).cloned(),
        extensions: Vec::new(),
    }
}

fn time(text: &str) -> Option<Instant> {
    text.parse().ok().map(Timestamp::as_millisecond)
}
