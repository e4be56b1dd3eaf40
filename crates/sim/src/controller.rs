//! The production driver, as a process that can be stopped and started.

use std::marker::PhantomData;

use jobwright_driver::{
    Call, Config, Core, CoreError, Driver, NoPlugins, ObjectRef, Plugins, Resource, Revision, WatchEvent,
};
use jobwright_scenario::format::Script;
use jobwright_scenario::json::meta;
use jobwright_wit::{Decision, Entry, ExplainInput, Guest, Instant};

use crate::network::{Network, Packet};
use crate::server::ObjectChange;

/// The simulated controller gets its core and its plugins from here.
pub trait Components {
    fn parts(&mut self) -> (&mut dyn Core, &mut dyn Plugins);

    /// Replaces the core with the one that a scenario's `swapCore` names.
    fn swap(&mut self, name: &str) -> Result<(), String>;
}

/// A core that is linked in and not sandboxed, which is quicker where the sandbox is not what is being tested.
pub struct Native<G>(PhantomData<G>);

impl<G> Default for Native<G> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<G: Guest> Core for Native<G> {
    fn decide(&mut self, _: &ObjectRef, call: &Call) -> Result<Decision, CoreError> {
        let decided = match call.clone() {
            Call::Job(input) => G::job(input),
            Call::CronJob(input) => G::cronjob(input),
            Call::Orphan(input) => G::orphan(input),
        };
        decided.map_err(CoreError::Rejected)
    }

    fn explain(&mut self, input: &ExplainInput) -> Result<String, CoreError> {
        G::explain(input.clone()).map_err(CoreError::Rejected)
    }
}

/// One core, and no plugins.
pub struct NoSwap<C>(C, NoPlugins);

impl<C: Core> NoSwap<C> {
    pub fn new(core: C) -> Self {
        Self(core, NoPlugins)
    }
}

impl<C: Core> Components for NoSwap<C> {
    fn parts(&mut self) -> (&mut dyn Core, &mut dyn Plugins) {
        (&mut self.0, &mut self.1)
    }

    fn swap(&mut self, name: &str) -> Result<(), String> {
        Err(format!("there is no core {name:?} here"))
    }
}

pub struct Controller {
    pub config: Config,
    /// This is `None` while the controller is stopped.
    pub driver: Option<Driver>,
    /// How far its clock is ahead of the cluster's.
    pub skew: i64,
}

impl Controller {
    pub fn new(script: &Script, seed: u64) -> Self {
        let mut config = Config { can_narrow_pod_watch: true, ..Config::new(script.mode.into(), seed) };
        config.defaults = script.defaults.iter().map(|(name, value)| Entry::new(name, value.to_string())).collect();
        config.local_zone = script.local_zone.clone().unwrap_or(config.local_zone);
        // A timeline shows the rules at work, and not the budget.
        (config.qps, config.burst) = (10_000.0, 10_000);
        Self { config, driver: None, skew: 0 }
    }

    pub fn stop(&mut self, network: &mut Network) {
        self.driver = None;
        network.disconnect();
    }

    /// A new process, which does nothing until it has listed at `at`.
    pub fn start(&mut self, at: Instant, network: &mut Network) {
        self.stop(network);
        self.config.seed = self.config.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
        self.driver = Some(Driver::new(self.config.clone()));
        Resource::WATCHED.into_iter().for_each(|resource| network.relist(at, resource));
    }

    pub fn receive(&mut self, now: Instant, packet: Packet) {
        let (Some(driver), now) = (&mut self.driver, now + self.skew) else { return };
        match packet {
            Packet::Reply(id, reply) => driver.handle_reply(now, id, reply),
            Packet::Listing(resource, objects, version) => {
                driver.handle_watch(now, resource, WatchEvent::ListBegan);
                objects.iter().for_each(|object| driver.handle_watch(now, resource, WatchEvent::Listed(object.json())));
                driver.handle_watch(now, resource, WatchEvent::ListEnded { resource_version: &version.to_string() });
            }
            Packet::Change(ObjectChange { object, removed, .. }) => {
                let revision = Revision { uid: &object.uid, resource_version: meta(&object.value, "resourceVersion") };
                let event = if removed { WatchEvent::Deleted } else { WatchEvent::Applied };
                driver.handle_watch(now, object.key.resource, event(revision, object.json()));
            }
            Packet::Request(_) | Packet::List(_) => {}
        }
    }

    pub fn replan(&mut self) {
        if let Some(driver) = &mut self.driver {
            driver.replan_all();
        }
    }

    pub fn next(&self, now: Instant) -> Option<Instant> {
        Some(self.driver.as_ref()?.poll_timeout(now + self.skew)? - self.skew)
    }
}
