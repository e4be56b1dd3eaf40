//! The two of stock's counters that follow the watches, and not the plans.
//!
//! They cover every pod and Job, so they are reported only in `replace` mode, where stock does not report them too.

use std::collections::HashSet;

use jobwright_driver::{Resource, WatchEvent};
use jobwright_wit::names;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use serde::Deserialize;

use super::series::{Counters, add, label};

pub struct WatchCounters {
    finalizers: Counters<1>,
    external_jobs: Counters<1>,
    /// The pods that have ended, and still bear the finalizer.
    uncounted: UidSet,
    external: UidSet,
}

impl WatchCounters {
    pub fn register(registry: &mut Registry) -> Self {
        let jobs = registry.sub_registry_with_prefix("job_controller");
        let help = "Pods that began or ceased to be terminal with the tracking finalizer";
        Self {
            finalizers: add(jobs, "terminated_pods_tracking_finalizer", help, Family::default()),
            external_jobs: add(jobs, "jobs_by_external_controller", "Jobs that others run", Family::default()),
            uncounted: UidSet::default(),
            external: UidSet::default(),
        }
    }

    pub fn handle_watch(&mut self, resource: Resource, event: WatchEvent<'_>) {
        match resource {
            Resource::Pods => {
                let hints = ["\"Succeeded\"", "\"Failed\""];
                let (joined, left) = self.uncounted.follow(event, &hints, is_uncounted);
                for (event, pods) in [("add", joined.iter().count()), ("delete", left)] {
                    self.finalizers.get_or_create(&[("event", event.into())]).inc_by(pods as u64);
                }
            }
            Resource::Jobs => {
                let (joined, _) = self.external.follow(event, &["managedBy"], |job| external_manager(job).is_some());
                if let Some(name) = joined.as_ref().and_then(external_manager) {
                    self.external_jobs.get_or_create(&[("controller_name", label(name))]).inc();
                }
            }
            _ => {}
        }
    }
}

/// The little that is read of a pod or a Job. Every change to one passes through here.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    uid: String,
    finalizers: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    managed_by: Option<String>,
}

#[derive(Default, Deserialize)]
struct Status {
    phase: Option<String>,
}

fn is_uncounted(pod: &Object) -> bool {
    matches!(pod.status.phase.as_deref(), Some("Succeeded" | "Failed"))
        && pod.metadata.finalizers.iter().any(|finalizer| finalizer == names::TRACKING_FINALIZER)
}

fn external_manager(job: &Object) -> Option<&str> {
    let name = job.spec.managed_by.as_deref()?;
    (name != names::MANAGED_BY && name != names::MANAGED_BY_STOCK).then_some(name)
}

/// The UIDs of the objects that meet a test.
#[derive(Default)]
struct UidSet {
    members: HashSet<String>,
    /// Members that the list under way has not shown yet.
    unconfirmed: HashSet<String>,
}

impl UidSet {
    /// The object that joined, and how many left. Only JSON with one of the `hints` in it can meet the test.
    fn follow(&mut self, event: WatchEvent<'_>, hints: &[&str], test: fn(&Object) -> bool) -> (Option<Object>, usize) {
        let passing = |json: &str| {
            let json = hints.iter().any(|hint| json.contains(hint)).then_some(json)?;
            serde_json::from_str(json).ok().filter(test)
        };
        match event {
            WatchEvent::ListBegan => {
                self.unconfirmed.extend(self.members.drain());
                (None, 0)
            }
            WatchEvent::ListEnded { .. } => (None, self.unconfirmed.drain().count()),
            WatchEvent::Listed(json) | WatchEvent::Applied(_, json) if let Some(object) = passing(json) => {
                let uid = &object.metadata.uid;
                let was_unconfirmed = self.unconfirmed.remove(uid);
                let is_new = self.members.insert(uid.clone()) && !was_unconfirmed;
                (is_new.then_some(object), 0)
            }
            WatchEvent::Listed(_) => (None, 0),
            WatchEvent::Applied(revision, _) | WatchEvent::Deleted(revision, _) => {
                (None, self.members.remove(revision.uid).into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_list_counts_only_what_changed_meanwhile() {
        let mut set = UidSet::default();
        let mut list = |uids: &[&str]| {
            let objects: Vec<_> = uids.iter().map(|uid| format!(r#"{{"metadata": {{"uid": "{uid}"}}}}"#)).collect();
            let events = [WatchEvent::ListBegan].into_iter().chain(objects.iter().map(|it| WatchEvent::Listed(it)));
            let events = events.chain([WatchEvent::ListEnded { resource_version: "1" }]);
            let changes = events.map(|event| set.follow(event, &["uid"], |_| true));
            changes.fold((0, 0), |sum, (joined, left)| (sum.0 + joined.iter().count(), sum.1 + left))
        };
        assert_eq!([list(&["a", "b"]), list(&["b", "c"]), list(&[])], [(2, 0), (1, 1), (0, 2)]);
    }
}
