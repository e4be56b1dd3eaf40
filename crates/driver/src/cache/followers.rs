//! Which Jobs and CronJobs are named by another's option `after`. How those ended must outlast their Jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jobwright_wit::predecessor::{self, Predecessor};
use jobwright_wit::{Entry, names};
use serde_json::Value;

use super::store::WatchStore;
use super::workload::Workload;
use crate::object_ref::{Kind, ObjectRef};

/// A namespace, and a predecessor in it.
type Key = (String, Predecessor);

#[derive(Default)]
pub struct LogFollowers(BTreeMap<Key, Followed>);

#[derive(Default)]
struct Followed {
    /// The UIDs of the Jobs and CronJobs that name it.
    by: BTreeSet<String>,
    /// A Job that has finished and gone, with the UIDs of the Jobs that followed it then. A short TTL can remove it before
    /// their next call. A follower that comes later must not take it for the Job of that name which is yet to be made.
    removed: Option<(Rc<Workload>, BTreeSet<String>)>,
}

impl LogFollowers {
    /// Takes in a change to a Job or CronJob. Gives the names of the CronJobs in its namespace that have gained their
    /// first follower.
    pub fn note_change(
        &mut self,
        jobs: &WatchStore<Workload>,
        old: Option<&Rc<Workload>>,
        new: Option<&Rc<Workload>>,
    ) -> Vec<String> {
        let Some(ObjectRef { kind, namespace, name, uid }) = new.or(old).map(|it| &it.object) else {
            return Vec::new();
        };
        let [before, after] = [old, new].map(|workload| workload.map(|it| it.predecessors()).unwrap_or_default());
        let mut newly_followed = Vec::new();
        for predecessor in after.difference(&before) {
            let followed = self.0.entry((namespace.clone(), predecessor.clone())).or_default();
            if let Predecessor::CronJob(name) = predecessor
                && followed.by.is_empty()
            {
                newly_followed.push(name.clone());
            }
            followed.by.insert(uid.clone());
        }
        for predecessor in before.difference(&after) {
            let key = (namespace.clone(), predecessor.clone());
            if self.0.get_mut(&key).is_some_and(|followed| followed.by.remove(uid) && followed.by.is_empty()) {
                self.0.remove(&key);
            }
        }

        if *kind == Kind::Job
            && let Some(followed) = self.0.get_mut(&(namespace.clone(), Predecessor::Job(name.clone())))
        {
            let finished = old.filter(|job| new.is_none() && job.progress.ending().is_some());
            followed.removed = finished.map(|job| {
                let runs = followed.by.iter().flat_map(|cronjob| jobs.group(cronjob)).map(|run| &run.object.uid);
                (job.clone(), runs.chain(&followed.by).cloned().collect())
            });
        }
        newly_followed
    }

    /// Whether it is a CronJob that something runs after.
    pub fn is_followed(&self, ObjectRef { kind, namespace, name, .. }: &ObjectRef) -> bool {
        *kind == Kind::CronJob && self.0.contains_key(&(namespace.clone(), Predecessor::CronJob(name.clone())))
    }

    /// The last state of the Job of this name, if it finished and was removed while the follower existed.
    pub fn removed_job(&self, follower: &Workload, name: &str) -> Option<&Rc<Workload>> {
        let key = (follower.object.namespace.clone(), Predecessor::Job(name.into()));
        let (job, followers) = self.0.get(&key)?.removed.as_ref()?;
        followers.contains(&follower.object.uid).then_some(job)
    }
}

impl Workload {
    /// What its own annotation `after` names, and that of a CronJob's Job template.
    pub fn predecessors(&self) -> BTreeSet<Predecessor> {
        let may_pass_on = self.object.kind == Kind::CronJob && self.template.contains(names::AFTER);
        let template: Option<Value> = may_pass_on.then(|| serde_json::from_str(&self.template).ok()).flatten();
        let passed_on = template.as_ref().and_then(|it| it["metadata"]["annotations"][names::AFTER].as_str());
        let values = Entry::find(&self.annotations, names::AFTER).into_iter().chain(passed_on);
        values.flat_map(|value| predecessor::parse(value).unwrap_or_default()).collect()
    }
}
