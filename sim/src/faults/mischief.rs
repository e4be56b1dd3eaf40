//! The faults that strike at a moment: what users, clocks and operators do to a running controller.

use std::rc::Rc;

use fastrand::Rng;
use jobwright_driver::Resource;
use jobwright_scenario::json::SECOND;
use jobwright_scenario::manifest::forget_the_cluster;
use jobwright_scenario::{Address, Command, Order};
use jobwright_wit::names;
use serde_json::{Value, json};

use crate::server::Object;
use crate::{Observer, World};

#[derive(Clone, Copy)]
enum Kind {
    /// A standby takes over. Its lists are taken at different times, and are old when they arrive.
    Failover,
    /// A watch breaks, and a later list skips the states in between.
    Relist,
    ClockJump,
    CoreSwap,
    PodDeletion,
    Suspension,
    /// A Job is deleted, and another gets its name.
    Replacement,
    /// Records are erased, or put back to what they once were.
    Amnesia,
}

pub struct Mischief {
    kinds: Vec<Kind>,
    /// Earlier states of Jobs and CronJobs.
    exports: Vec<Rc<Object>>,
}

impl Mischief {
    pub fn new(rng: &mut Rng) -> Self {
        use Kind::*;
        let all = [Failover, Relist, ClockJump, CoreSwap, PodDeletion, Suspension, Replacement, Amnesia];
        Self { kinds: all.into_iter().filter(|_| rng.u8(..5) < 2).collect(), exports: Vec::new() }
    }

    pub fn strike<O: Observer>(&mut self, world: &mut World<'_, O>, rng: &mut Rng) {
        let any =
            |resource, rng: &mut Rng| rng.choice(world.server.store().list(resource).cloned().collect::<Vec<_>>());
        let (pod, job) = (any(Resource::Pods, rng), any(Resource::Jobs, rng));
        let workload = any(Resource::CronJobs, rng).filter(|_| rng.bool()).or(job.clone());
        self.exports.extend(workload.clone());
        let later = world.now + rng.i64(0..30 * SECOND);
        let Some(kind) = rng.choice(&self.kinds) else { return };
        match (kind, pod, job, workload) {
            (Kind::Failover, ..) => world.controller.start(later, &mut world.network),
            (Kind::Relist, ..) => world.network.relist(later, Resource::WATCHED[rng.usize(..3)]),
            (Kind::ClockJump, ..) => world.controller.skew = rng.i64(-150 * SECOND..150 * SECOND),
            (Kind::CoreSwap, ..) => world.controller.replan(),
            (Kind::PodDeletion, Some(pod), ..) => {
                order(world, Command::Delete(address(&pod), json!({ "gracePeriodSeconds": rng.bool().then_some(0) })));
            }
            (Kind::Suspension, .., Some(workload)) => suspend(world, &workload, workload.spec()["suspend"] != true),
            (Kind::Replacement, _, Some(job), _) if job.owner_references().is_empty() => {
                let policy = ["Background", "Background", "Foreground", "Orphan"][rng.usize(..4)];
                order(world, Command::Delete(address(&job), json!({ "propagationPolicy": policy })));
                let mut namesake = Value::from(&job.value);
                forget_the_cluster(&mut namesake);
                order(world, Command::Create(namesake.into()));
            }
            (Kind::Amnesia, ..) => {
                let Some(export) = rng.choice(&self.exports) else { return };
                let rewinds = rng.bool();
                let record =
                    |key: &str| if rewinds { Value::from(&export.metadata()["annotations"][key]) } else { Value::Null };
                let records: Value = names::RECORDS.into_iter().map(|key| (key, record(key))).collect();
                order(world, Command::Merge(address(export), json!({ "metadata": { "annotations": records } }).into()));
            }
            _ => {}
        }
    }
}

/// Lets every Job finish, and no other start.
pub fn make_amends<O: Observer>(world: &mut World<'_, O>) {
    for resource in [Resource::Jobs, Resource::CronJobs] {
        for workload in world.server.store().list(resource).cloned().collect::<Vec<_>>() {
            suspend(world, &workload, resource == Resource::CronJobs);
        }
    }
}

fn suspend<O: Observer>(world: &mut World<'_, O>, workload: &Object, suspend: bool) {
    order(world, Command::Merge(address(workload), json!({ "spec": { "suspend": suspend } }).into()));
}

fn address(object: &Object) -> Address {
    Address::of(&object.value, "")
}

/// A refusal does not matter: the object may have gone.
fn order<O: Observer>(world: &mut World<'_, O>, command: Command) {
    world.observer.ordered(world.now, &command);
    world.obey(Order { command, is_scripted: false });
}
