//! What the driver knows of the cluster. All of it is keyed by UID, and all but unsaved records can be rebuilt from a list.

mod explained;
mod followers;
mod group_index;
mod history;
mod metadata;
mod pod;
mod selector;
mod store;
mod trim;
mod workload;

use std::collections::{BTreeMap, HashMap};

use jobwright_wit::Instant;

pub use group_index::{GroupIndex, GroupKey, Membership, QueuePosition};
pub use history::RunHistory;
pub use pod::{CachedPod, detail_of};
pub use store::{CacheDelta, Cacheable, ObjectVersion, Uid, WatchStore};
pub use trim::trimmed;
pub use workload::Workload;

use crate::object_ref::ObjectRef;
use crate::recent::Recent;

/// Where the label `jobwright.dev/run` counts. Only a controller that serves the webhook has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdoptionScope {
    /// The controller's own namespace.
    pub home: String,
    /// The JSON of each namespace on which the label is `true`, by name.
    pub namespaces: BTreeMap<String, String>,
}

pub struct Cache {
    pub pods: WatchStore<CachedPod>,
    pub jobs: WatchStore<Workload>,
    pub cronjobs: WatchStore<Workload>,
    pub histories: WatchStore<RunHistory>,
    pub groups: GroupIndex,
    pub adoption: Option<AdoptionScope>,
    pub followers: followers::LogFollowers,
    /// The records that the core has written and the cluster does not hold yet, by their annotations' keys.
    /// A value of `None` is a removal that has yet to be stored.
    pub unsaved: HashMap<Uid, BTreeMap<String, Option<String>>>,
    /// The latest change to each CronJob's `lastScheduleTime` that the watch has shown: the value before, and after.
    schedule_changes: HashMap<Uid, (Instant, Option<Instant>)>,
    /// Spares asking the server about the Job of each pod that one leaves behind.
    pub deleted_jobs: Recent<Uid, ()>,
}

impl Cache {
    pub fn new() -> Self {
        Self {
            pods: WatchStore::default(),
            jobs: WatchStore::default(),
            cronjobs: WatchStore::default(),
            histories: WatchStore::default(),
            groups: GroupIndex::default(),
            adoption: None,
            followers: followers::LogFollowers::default(),
            unsaved: HashMap::new(),
            schedule_changes: HashMap::new(),
            deleted_jobs: Recent::new(1024),
        }
    }

    pub fn is_filled(&self) -> bool {
        self.pods.listed && self.jobs.listed && self.cronjobs.listed && self.histories.listed
    }

    /// An owner in another namespace is no owner.
    pub fn job_of(&self, pod: &CachedPod) -> Option<&std::rc::Rc<Workload>> {
        self.jobs.get(&pod.owner.as_ref()?.uid).filter(|job| job.object.namespace == *pod.namespace)
    }

    /// One that was deleted and made again is there twice, until the watch has caught up.
    pub fn history_of(&self, cronjob: &Workload) -> Option<&RunHistory> {
        let ObjectRef { name, namespace, uid, .. } = &cronjob.object;
        let is_its = |it: &&RunHistory| it.namespace == *namespace && it.name == crate::history::name(name, uid);
        self.histories.group(uid).map(AsRef::as_ref).filter(is_its).max_by_key(|history| history.version)
    }

    /// `is_watched` says that no version of the CronJob lies between the two, which a list does not promise.
    pub fn note_schedule_change(&mut self, CacheDelta { uid, old, new }: &CacheDelta<Workload>, is_watched: bool) {
        match old.as_ref().zip(new.as_ref()) {
            Some((old, new)) if old.last_scheduled == new.last_scheduled => {}
            Some((old, new)) if is_watched => {
                let before = old.last_scheduled.unwrap_or(old.created);
                self.schedule_changes.insert(uid.clone(), (before, new.last_scheduled));
            }
            _ => drop(self.schedule_changes.remove(uid)),
        }
    }

    /// What the CronJob's `lastScheduleTime` was just before its present value, if the watch has shown that.
    pub fn scheduled_before(&self, cronjob: &Workload) -> Option<Instant> {
        let (before, after) = self.schedule_changes.get(cronjob.object.uid.as_str())?;
        (*after == cronjob.last_scheduled).then_some(*before)
    }

    pub fn cronjob_of(&self, job: &Workload) -> Option<&std::rc::Rc<Workload>> {
        self.cronjobs.get(&job.owner.as_ref()?.uid).filter(|cronjob| cronjob.object.namespace == job.object.namespace)
    }
}
