//! A stand-in for the stock controllers, for users who simulate a mode in which Jobwright runs beside them.
//!
//! A core with no options behaves as stock does, less stock's bugs. So this is a second driver, in `replace` mode, from
//! which all that is Jobwright's is hidden. The model in `stock/` is the opposite: it has the bugs, and little else.

use jobwright_driver::{Config, Core, Driver, NoPlugins, Notice, Reply, Resource, Revision, Verb, WatchEvent};
use jobwright_scenario::json::meta;
use jobwright_wit::{Entry, Instant, Mode, names};
use serde_json::Value;

use crate::server::ObjectChange;
use crate::world::{Observer, World};

/// What stock keeps in memory, the stand-in keeps in this annotation.
const MEMORY: &str = "simulated.jobwright.dev/stock";
const FOREIGN_MANAGER: &str = "simulated.jobwright.dev/other";

pub struct StandIn {
    driver: Driver,
    core: Box<dyn Core>,
}

impl StandIn {
    /// The cluster must still be empty. `beside` is the configuration of the controller under test.
    pub fn new(core: Box<dyn Core>, beside: &Config, now: Instant) -> Self {
        let defaults = vec![Entry::new("record", "false")];
        let config = Config { mode: Mode::Replace, defaults, groups: Vec::new(), seed: !beside.seed, ..beside.clone() };
        let mut driver = Driver::new(Config { can_narrow_pod_watch: false, ..config });
        for resource in Resource::WATCHED {
            driver.handle_watch(now, resource, WatchEvent::ListBegan);
            driver.handle_watch(now, resource, WatchEvent::ListEnded { resource_version: "0" });
        }
        Self { driver, core }
    }

    pub fn observe(&mut self, now: Instant, ObjectChange { object, removed, .. }: &ObjectChange) {
        if matches!(object.key.resource, Resource::Pods | Resource::Jobs | Resource::CronJobs) {
            let revision = Revision { uid: &object.uid, resource_version: meta(&object.value, "resourceVersion") };
            let (event, json) = (if *removed { WatchEvent::Deleted } else { WatchEvent::Applied }, seen(object.json()));
            self.driver.handle_watch(now, object.key.resource, event(revision, &json));
        }
    }

    pub fn next(&self, now: Instant) -> Option<Instant> {
        self.driver.poll_timeout(now)
    }
}

impl<O: Observer> World<'_, O> {
    /// Has the stand-in do one thing that is due, and says whether there was one.
    pub(crate) fn drive_stand_in(&mut self) -> bool {
        let (Some(mut stand_in), now) = (self.stand_in.take(), self.now) else { return false };
        let StandIn { driver, core } = &mut stand_in;
        let mut was_busy = driver.step(now, core.as_mut(), &mut NoPlugins);
        while let Some(mut request) = driver.poll_request(now) {
            if let Verb::PatchStatus(patch) = &mut request.verb {
                keep_only(patch, names::STATE, MEMORY);
            }
            let id = request.id;
            let reply = match self.serve(request) {
                Reply::Done(json) => Reply::Done(seen(&json)),
                refused => refused,
            };
            driver.handle_reply(now, id, reply);
            was_busy = true;
        }
        for notice in std::iter::from_fn(|| driver.poll_notice()).filter(|it| matches!(it, Notice::Event { .. })) {
            self.observer.noticed(now, &notice);
        }
        self.stand_in = Some(stand_in);
        was_busy
    }
}

/// An object as stock understands it: with no options, and with Jobwright as just another manager.
fn seen(json: &str) -> String {
    let mut object: Value = serde_json::from_str(json).unwrap_or_default();
    keep_only(&mut object, MEMORY, names::STATE);
    if let Some(manager) = object.pointer_mut("/spec/managedBy").filter(|manager| **manager == names::MANAGED_BY) {
        *manager = FOREIGN_MANAGER.into();
    }
    object.to_string()
}

/// Removes Jobwright's annotations, and renames the annotation `from`.
fn keep_only(object: &mut Value, from: &str, to: &str) {
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        let kept = annotations.remove(from);
        annotations.retain(|key, _| !key.starts_with(names::PREFIX));
        annotations.extend(kept.map(|value| (to.into(), value)));
    }
}
