//! Every version of every object in a run.

use std::rc::Rc;

use jobwright_driver::Resource;
use jobwright_scenario::Command;
use jobwright_scenario::format::Switch;
use jobwright_scenario::json::{SECOND, controller, text};
use jobwright_sim::Observer;
use jobwright_sim::server::{ApiServer, Change, Object};
use jobwright_wit::Instant;
use rustc_hash::FxHashMap;

/// An API server drops events without telling its watchers.
const EVENT_LIFETIME: i64 = 3_600 * SECOND;

#[derive(Default)]
pub struct Recording {
    /// In order of creation.
    lives: Vec<Life>,
    by_uid: FxHashMap<String, usize>,
    /// When the controller stopped or started, and whether it then ran.
    pub switches: Vec<(Instant, bool)>,
    pub swaps: Vec<(Instant, String)>,
}

pub struct Life {
    pub created: Instant,
    pub first: Rc<Object>,
    /// Oldest first.
    pub versions: Vec<(Instant, Rc<Object>)>,
    pub removed: Option<Instant>,
}

impl Life {
    pub fn last(&self) -> &Object {
        self.versions.last().map_or(&self.first, |(_, object)| object)
    }

    /// The UID of the first controller that it had.
    pub fn owner(&self) -> Option<&str> {
        self.versions.iter().find_map(|(_, object)| controller(&object.value)).map(|owner| text(&owner["uid"]))
    }

    fn at(&self, at: Instant) -> Option<&Object> {
        let expiry = (self.first.key.resource == Resource::Events).then_some(self.created + EVENT_LIFETIME);
        if self.removed.or(expiry).is_some_and(|removed| removed <= at) {
            return None;
        }
        Some(&self.versions[..self.versions.partition_point(|(since, _)| *since <= at)].last()?.1)
    }
}

impl Recording {
    pub fn lives(&self, resource: Resource) -> impl Iterator<Item = &Life> {
        self.lives.iter().filter(move |life| life.first.key.resource == resource)
    }

    pub fn life(&self, uid: &str) -> Option<&Life> {
        self.lives.get(*self.by_uid.get(uid)?)
    }

    /// What the server held once everything due by then was done, in the order of a list.
    pub fn objects_at(&self, at: Instant) -> Vec<&Object> {
        let mut objects: Vec<_> = self.lives.iter().filter_map(|life| life.at(at)).collect();
        objects.sort_by_key(|object| &object.key);
        objects
    }
}

impl Observer for Recording {
    fn changed(&mut self, now: Instant, Change { object, removed, .. }: &Change, _: &ApiServer) {
        let position = *self.by_uid.entry(object.uid.clone()).or_insert(self.lives.len());
        if position == self.lives.len() {
            self.lives.push(Life { created: now, first: object.clone(), versions: Vec::new(), removed: None });
        }
        let life = &mut self.lives[position];
        // Only the last write of an instant can ever be shown.
        life.versions.pop_if(|(since, _)| *since == now);
        life.versions.push((now, object.clone()));
        life.removed = removed.then_some(now);
    }

    fn ordered(&mut self, now: Instant, command: &Command) {
        match command {
            Command::Controller(switch) => self.switches.push((now, *switch != Switch::Stop)),
            Command::SwapCore(name) if name != "same" => self.swaps.push((now, name.clone())),
            _ => {}
        }
    }
}
