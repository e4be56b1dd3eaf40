//! All the objects of one call, indexed so that no question needs a pass over them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;
use jobwright_rules::adoption::Adoption;
use jobwright_rules::api::Metadata;
use jobwright_rules::api::cronjob::CronJob;
use jobwright_rules::api::job::Job;
use jobwright_rules::api::namespace::Namespace;
use jobwright_rules::clock::Clock;
use jobwright_rules::error::Error;
use jobwright_rules::records::Record;
use jobwright_rules::records::failures::Failures;
use jobwright_rules::schedule::Schedule;
use jobwright_rules::text::{count, quote};
use jobwright_rules::time::Time;
use jobwright_wit::report::{Viewpoint, wrong_type_key};
use jobwright_wit::{Entry, ExplainInput, Instant, names};

use super::objects::{Event, Head, Lease, Managed, Node, Pod, Quota};
use crate::patience::PATIENCE;
use crate::plugin_findings::PluginFindings;

/// A namespace and a name.
pub type Key = (String, String);

const MOST_UNREADABLE: usize = 5;

#[derive(Default)]
pub struct World {
    pub now: Instant,
    pub viewpoint: Viewpoint,
    pub cronjobs: BTreeMap<Key, Managed<CronJob>>,
    pub jobs: BTreeMap<Key, Managed<Job>>,
    pub pods: BTreeMap<Key, Pod>,
    pub quotas: BTreeMap<Key, Quota>,
    /// The objects that could not be decoded, by kind, and why.
    pub unreadable: BTreeMap<(String, Key), String>,
    pub groups: std::cell::OnceCell<crate::groups::Groups>,
    pub plugin_findings: PluginFindings,
    pub pasts: crate::past::Pasts,
    nodes: BTreeMap<String, Node>,
    namespaces: BTreeMap<String, Namespace>,
    /// The leader's lease of the stock controllers.
    lease: Option<Lease>,
    /// By the kind and key of what they are about, oldest first.
    events: BTreeMap<(String, Key), Vec<Event>>,
    /// The keys of the pods and Jobs that each UID controls.
    children: BTreeMap<String, BTreeSet<Key>>,
    unseen: Vec<Entry>,
    extensions: Vec<Entry>,
    /// Kinds and namespaces in which something was unreadable, so that absence there proves nothing.
    incomplete: BTreeSet<(String, String)>,
}

pub enum NodeState<'a> {
    Unseen,
    Gone,
    Present(&'a Node),
}

pub fn key(namespace: &str, name: &str) -> Key {
    (namespace.into(), name.into())
}

impl World {
    pub fn new(input: &ExplainInput, viewpoint: &Viewpoint) -> Result<Self, Error> {
        let (unseen, extensions) = (input.unseen.clone(), input.extensions.clone());
        let mut world = Self { viewpoint: viewpoint.clone(), unseen, extensions, ..Self::default() };
        world.plugin_findings = PluginFindings::read(&input.extensions);
        Schedule::parse("@daily", None, world.controller_zone())
            .map_err(|error| Error::Unavailable(format!("{error}: {}", error.help())))?;
        let mut extensions = BTreeMap::new();
        extensions.extend(input.extensions.iter().map(|entry| (entry.key.as_str(), entry.value.as_str())));
        for json in &input.objects {
            let head = serde_json::from_str::<Head>(json).or_else(|_| serde_json::from_str(json).map(Head::salvage));
            let head = head.unwrap_or_default();
            let (kind, key) = (head.kind.clone(), key(&head.metadata.namespace, &head.metadata.name));
            if let Err(cause) = world.add(head, json) {
                let cause =
                    extensions.get(wrong_type_key(&kind, &key.0, &key.1).as_str()).map_or(cause, |it| quote(it));
                world.incomplete.insert((kind.clone(), key.0.clone()));
                world.unreadable.insert((kind, key), cause);
            }
        }
        world.events.values_mut().for_each(|events| events.sort_by_key(Event::last));
        let jobs = world.jobs.iter().map(|(key, job)| (key, &job.metadata));
        for (key, child) in jobs.chain(world.pods.iter().map(|(key, pod)| (key, &pod.metadata))) {
            if let Some(owner) = child.controller() {
                world.children.entry(owner.uid.clone()).or_default().insert(key.clone());
            }
        }
        world.now = viewpoint.saved.then(|| world.latest_time()).flatten().unwrap_or(input.now);
        Ok(world)
    }

    fn add(&mut self, Head { kind, metadata }: Head, json: &str) -> Result<(), String> {
        fn read<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, String> {
            // A position in text that the user has never seen would only mislead.
            let cause =
                |error: serde_json::Error| quote(error.to_string().split(" at line ").next().unwrap_or_default());
            serde_json::from_str(json).map_err(cause)
        }
        let (key, managers) = (key(&metadata.namespace, &metadata.name), metadata.managed_fields);
        match kind.as_str() {
            "CronJob" | "Job" | "Pod" if metadata.creation_timestamp.is_none() => {
                return Err("it has no valid creationTimestamp, so it was not saved from a cluster".into());
            }
            "CronJob" => drop(self.cronjobs.insert(key, Managed { object: read(json)?, managers })),
            "Job" => drop(self.jobs.insert(key, Managed { object: read(json)?, managers })),
            "Pod" => drop(self.pods.insert(key, read(json)?)),
            "Node" => drop(self.nodes.insert(key.1, read(json)?)),
            "Namespace" => drop(self.namespaces.insert(key.1, read(json)?)),
            "ResourceQuota" => drop(self.quotas.insert(key, read(json)?)),
            "Lease" if key.1 == "kube-controller-manager" => self.lease = Some(read(json)?),
            "Event" => {
                let event: Event = read(json)?;
                let about = (event.about.kind.clone(), self::key(&event.about.namespace, &event.about.name));
                self.events.entry(about).or_default().push(event);
            }
            "" => return Err("it has no kind".into()),
            _ => {}
        }
        Ok(())
    }

    fn latest_time(&self) -> Option<Instant> {
        let jobs = self.jobs.values().flat_map(|job| {
            let conditions = job.status.conditions.iter().map(|condition| condition.last_transition_time);
            let departures = Failures::of(&job.metadata).pods.into_iter().map(|pod| Some(pod.gone?.at));
            conditions.chain(departures).chain([job.metadata.creation_timestamp, job.status.start_time])
        });
        let cronjobs = self.cronjobs.values().flat_map(|cronjob| {
            let status = &cronjob.status;
            [cronjob.metadata.creation_timestamp, status.last_schedule_time, status.last_successful_time]
        });
        let stamps = jobs.chain(cronjobs).chain(self.lease.iter().map(|lease| lease.spec.renew_time));
        let others = self.pods.values().map(Pod::changed).chain(self.events.values().flatten().map(Event::last));
        stamps.flatten().map(Time::instant).chain(others).max()
    }

    pub fn clock(&self) -> Clock {
        Clock { now: self.now, zone: TimeZone::UTC }
    }

    /// Says which time an all-clear holds for, where that is a guess. Whatever hangs has no timestamp of its own.
    pub fn qualified(&self, all_clear: String) -> String {
        match self.assumed_time() {
            Some(assumed) => format!("{all_clear} That is {assumed}"),
            None => all_clear,
        }
    }

    /// Nothing if the present is known.
    pub fn assumed_time(&self) -> Option<String> {
        let now = self.viewpoint.saved.then(|| self.clock().format(self.now, "%F %T %Z"))?;
        Some(format!("as of {now}, the latest time in the saved objects. If they were saved later, give --saved-at."))
    }

    /// Fails with the first object of these kinds that could not be decoded.
    pub fn check_readable(&self, kinds: &[&str]) -> Result<(), Error> {
        match self.unreadable.iter().find(|((kind, _), _)| kinds.contains(&kind.as_str())) {
            Some(((kind, (_, name)), cause)) => {
                Err(Error::Unavailable(format!("{kind} {:?} cannot be read: {cause}", quote(name))))
            }
            None => Ok(()),
        }
    }

    pub fn controller_zone(&self) -> &str {
        self.viewpoint.controller_zone.as_deref().unwrap_or("UTC")
    }

    pub fn pods_of<'a>(&'a self, job: &Metadata) -> impl Iterator<Item = &'a Pod> + use<'a> {
        self.children.get(&job.uid).into_iter().flatten().filter_map(|key| self.pods.get(key))
    }

    pub fn jobs_of<'a>(&'a self, cronjob: &Metadata) -> impl Iterator<Item = &'a Managed<Job>> + use<'a> {
        self.children.get(&cronjob.uid).into_iter().flatten().filter_map(|key| self.jobs.get(key))
    }

    pub fn cronjob_of(&self, job: &Metadata) -> Option<&Managed<CronJob>> {
        let cronjob = self.cronjobs.get(&key(&job.namespace, &job.controller()?.name))?;
        job.is_controlled_by(&cronjob.metadata.uid).then_some(cronjob)
    }

    pub fn job_of(&self, pod: &Metadata) -> Option<&Managed<Job>> {
        let job = self.jobs.get(&key(&pod.namespace, &pod.controller()?.name))?;
        pod.is_controlled_by(&job.metadata.uid).then_some(job)
    }

    /// The events of every object that has had this name.
    pub fn events_named(&self, kind: &str, namespace: &str, name: &str) -> &[Event] {
        self.events.get(&(kind.into(), key(namespace, name))).map_or(&[], Vec::as_slice)
    }

    pub fn events_of(&self, kind: &str, object: &Metadata) -> Vec<&Event> {
        let named = self.events_named(kind, &object.namespace, &object.name);
        named.iter().filter(|event| event.about.uid == object.uid || event.about.uid.is_empty()).collect()
    }

    /// The names that start with `prefix`, of the pods that have events.
    pub fn pods_with_events<'a>(&'a self, namespace: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let later = self.events.range((String::from("Pod"), key(namespace, prefix))..).map(|(about, _)| about);
        let matching =
            later.take_while(move |(kind, key)| kind == "Pod" && key.0 == namespace && key.1.starts_with(prefix));
        matching.map(|(_, key)| key.1.as_str())
    }

    /// Whether a log of the Job's pod is kept. `None` if that was not looked at.
    pub fn has_kept_log(&self, job: &Metadata, pod: &str) -> Option<bool> {
        let pods = Entry::find(&self.extensions, &format!("{}{}", names::KEPT_LOGS, job.uid))?;
        Some(pods.split(',').any(|name| name == pod))
    }

    pub fn has_namespace(&self, name: &str) -> bool {
        self.namespaces.contains_key(name)
    }

    /// The rule of the label in this namespace. Where the controller lives cannot be seen.
    pub fn adoption(&self, namespace: &str) -> Adoption {
        Adoption { namespace: self.namespaces.get(namespace).cloned().unwrap_or_default(), controller_namespace: None }
    }

    pub fn node(&self, name: &str) -> NodeState<'_> {
        match self.nodes.get(name) {
            Some(node) => NodeState::Present(node),
            None if self.sees("Node", "") => NodeState::Gone,
            None => NodeState::Unseen,
        }
    }

    /// What the lease says of the stock controllers since `from`, if anything is amiss.
    pub fn outage(&self, from: Instant, clock: &Clock) -> Option<String> {
        let lease = &self.lease.as_ref()?.spec;
        let (renewed, acquired) = (lease.renew_time?.instant(), lease.acquire_time?.instant());
        if clock.is_past(renewed, PATIENCE) {
            return Some(format!("kube-controller-manager has not renewed its lease since {}.", clock.time(renewed)));
        }
        (acquired > from).then(|| format!("kube-controller-manager got a new leader at {}.", clock.time(acquired)))
    }

    /// Whether an object of this kind that is not here does not exist.
    pub fn sees(&self, kind: &str, namespace: &str) -> bool {
        let resource = format!("{}s", kind.to_lowercase());
        Entry::find(&self.unseen, &resource).is_none() && !self.incomplete.contains(&(kind.into(), namespace.into()))
    }

    /// What could not be seen, and what that leaves open.
    pub fn blind_spots(&self) -> Vec<String> {
        let resources = self.unseen.iter().map(|Entry { key, value }| {
            let (what, open) = match key.as_str() {
                "cronjobs" => ("CronJobs", "schedules are not checked"),
                "jobs" => ("Jobs", "runs are known only from records and events"),
                "pods" => ("Pods", "their states and exit codes are known only from records"),
                "events" => ("Events", "refusals and the warnings of pods may be missed"),
                "nodes" => ("Nodes", "a node that is down or gone cannot be confirmed"),
                "configmaps" => ("Histories", "earlier runs may be missed"),
                "resourcequotas" => ("Quotas", "their usage is not shown"),
                other => (other, "they are left out"),
            };
            format!("{what} ({}), so {open}.", quote(value))
        });
        let objects = self.unreadable.iter().take(MOST_UNREADABLE).map(|((kind, (namespace, name)), cause)| {
            let what = if kind.is_empty() { "An object".into() } else { quote(&format!("{kind} {namespace}/{name}")) };
            format!("{what}, which is left out: {cause}.")
        });
        let more = self.unreadable.len().checked_sub(MOST_UNREADABLE).filter(|more| *more > 0);
        resources.chain(objects).chain(more.map(|more| format!("{}.", count(more, "more unreadable object")))).collect()
    }
}
