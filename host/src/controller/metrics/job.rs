//! The few fields of a Job that the metrics read.

use jiff::Timestamp;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Job {
    pub spec: Spec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    completion_mode: String,
    pub pod_replacement_policy: String,
    pub backoff_limit_per_index: Option<u32>,
    pub ttl_seconds_after_finished: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub succeeded: u64,
    pub failed: u64,
    pub terminating: u64,
    failed_indexes: String,
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    status: String,
    pub reason: String,
    pub last_transition_time: Option<Timestamp>,
}

impl Job {
    pub fn read(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    pub fn is_indexed(&self) -> bool {
        self.spec.completion_mode == "Indexed"
    }

    pub fn completion_mode(&self) -> &'static str {
        if self.is_indexed() { "Indexed" } else { "NonIndexed" }
    }
}

impl Status {
    /// The condition of this type, if it is True.
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == kind && condition.status == "True")
    }

    pub fn ending(&self) -> Option<&Condition> {
        self.condition("Complete").or_else(|| self.condition("Failed"))
    }

    pub fn failed_index_count(&self) -> u64 {
        let length = |range: &str| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(u64::from(last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?) + 1)
        };
        self.failed_indexes.split(',').filter_map(length).sum()
    }
}
