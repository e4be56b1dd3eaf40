//! What the driver knows of the cluster. All of it is keyed by UID, and can be rebuilt from a list.

mod metadata;
mod pod;
mod selector;
mod store;
mod trim;
mod workload;

pub use pod::{CachedPod, detail_of};
pub use store::{Change, Head, Store, Uid};
pub use trim::trimmed;
pub use workload::Workload;

use crate::recent::Recent;

pub struct Cache {
    pub pods: Store<CachedPod>,
    pub jobs: Store<Workload>,
    pub cronjobs: Store<Workload>,
    /// Spares asking the server about the Job of each pod that one leaves behind.
    pub dead_jobs: Recent<Uid, ()>,
}

impl Cache {
    pub fn new() -> Self {
        Self {
            pods: Store::default(),
            jobs: Store::default(),
            cronjobs: Store::default(),
            dead_jobs: Recent::new(1024),
        }
    }

    pub fn is_filled(&self) -> bool {
        self.pods.listed && self.jobs.listed && self.cronjobs.listed
    }

    /// An owner in another namespace is no owner.
    pub fn job_of(&self, pod: &CachedPod) -> Option<&std::rc::Rc<Workload>> {
        self.jobs.get(&pod.owner.as_ref()?.uid).filter(|job| job.object.namespace == *pod.namespace)
    }

    pub fn cronjob_of(&self, job: &Workload) -> Option<&std::rc::Rc<Workload>> {
        self.cronjobs.get(&job.owner.as_ref()?.uid).filter(|cronjob| cronjob.object.namespace == job.object.namespace)
    }
}
