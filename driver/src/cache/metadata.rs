//! The metadata that pods, Jobs and CronJobs are read for.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jobwright_wit::{Entry, names};
use serde::Deserialize;
use serde::de::IgnoredAny;

const STOCK_FIELD_MANAGER: &str = "kube-controller-manager";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub generation: i64,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub deletion_grace_period_seconds: i64,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub finalizers: Vec<String>,
    owner_references: Vec<OwnerReference>,
    managed_fields: Vec<ManagedFields>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OwnerReference {
    api_version: String,
    kind: String,
    name: String,
    uid: String,
    controller: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ManagedFields {
    manager: String,
    fields_v1: Fields,
}

#[derive(Default, Deserialize)]
struct Fields {
    #[serde(rename = "f:spec")]
    spec: Option<IgnoredAny>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub name: String,
    pub uid: String,
}

impl Metadata {
    pub fn has_controller(&self) -> bool {
        self.owner_references.iter().any(|owner| owner.controller)
    }

    /// The controller, if it is of this kind of `batch`.
    pub fn controller(&self, kind: &str) -> Option<Owner> {
        let owner = self.owner_references.iter().find(|owner| owner.controller)?;
        let is_ours = owner.kind == kind && owner.api_version.starts_with("batch/");
        is_ours.then(|| Owner { name: owner.name.clone(), uid: owner.uid.clone() })
    }

    /// The annotations under `jobwright.dev/`.
    pub fn ours(&self) -> Vec<Entry> {
        let ours = self.annotations.iter().filter(|(key, _)| key.starts_with(names::PREFIX));
        ours.map(|(key, value)| Entry::new(key, value)).collect()
    }

    /// Whether a stock controller created the object. The garbage collectors share its name, but write no spec.
    pub fn is_made_by_stock(&self) -> bool {
        self.managed_fields.iter().any(|entry| entry.manager == STOCK_FIELD_MANAGER && entry.fields_v1.spec.is_some())
    }

    pub fn created(&self) -> jobwright_wit::Instant {
        self.creation_timestamp.map_or(0, Timestamp::as_millisecond)
    }
}
