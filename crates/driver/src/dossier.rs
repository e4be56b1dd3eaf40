//! The objects from which `explain` judges one CronJob, Job or pod, taken from the cache.
//!
//! A dossier has a bounded size, however wide the Job. It says which kinds were cut short, so that the core does not
//! take what is left out for absent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use jobwright_wit::predecessor::Predecessor;
use jobwright_wit::{Instant, Mode, Phase};
use serde_json::value::RawValue;

use crate::api::Resource;
use crate::cache::{Cache, CachedPod, Workload};
use crate::object_ref::{Kind, ObjectRef};
use crate::records;

/// The bytes of a dossier's Jobs, and again of its pods, beyond which no more are added.
pub const DOSSIER_ROOM: usize = 2 << 20;
/// What the Jobs and pods of other subjects may add to that.
const NEIGHBOUR_ROOM: usize = 256 << 10;
const MOST_NEIGHBOURS: usize = 32;
/// A pod is rarely slower to become ready or to end. Only then are its events and its node worth a request.
const LINGERING: Instant = 30_000;

/// What gets a verdict of its own: a CronJob, a Job that has no CronJob, or a tracked pod that has no Job.
#[derive(Clone, Debug)]
pub struct Subject {
    pub object: ObjectRef,
    /// The Jobs of no CronJob whose names a CronJob's runs could need.
    namesakes: Vec<String>,
}

impl From<ObjectRef> for Subject {
    fn from(object: ObjectRef) -> Self {
        Self { object, namesakes: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct Dossier {
    pub object: ObjectRef,
    pub labels: BTreeMap<String, String>,
    pub created: Instant,
    /// The JSON of the subject, of its Jobs and their pods, and of the neighbours on which it depends.
    pub objects: Vec<String>,
    /// The resources of which some objects are left out.
    pub cut_short: BTreeSet<Resource>,
    /// The names of the subject, and of its own Jobs and pods.
    pub names: Vec<String>,
    /// One of those pods is neither ready nor over.
    pub has_lingering_pod: bool,
    /// The nodes of such pods.
    pub nodes: BTreeSet<String>,
}

pub(crate) fn subjects(cache: &Cache) -> Vec<Subject> {
    let lone_jobs: Vec<_> = cache.jobs.all().filter(|job| cache.cronjob_of(job).is_none()).collect();
    let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
    for job in &lone_jobs {
        if let Some((stem, _)) = job.object.name.rsplit_once('-').filter(|(_, end)| end.parse::<u64>().is_ok()) {
            namesakes.entry((job.object.namespace.as_str(), stem)).or_default().push(job);
        }
    }
    let cronjobs = cache.cronjobs.all().map(|cronjob| {
        let ObjectRef { namespace, name, .. } = &cronjob.object;
        let mut jobs = namesakes.remove(&(namespace.as_str(), name.as_str())).unwrap_or_default();
        // Only the slot that is due needs a name.
        jobs.sort_by_key(|job| Reverse(job.created));
        let namesakes = jobs.iter().take(3).map(|job| job.object.uid.clone()).collect();
        Subject { object: cronjob.object.clone(), namesakes }
    });
    let orphans =
        cache.pods.all().filter(|pod| pod.facts.tracked && cache.job_of(pod).is_none()).map(|pod| pod.object());
    let others = lone_jobs.iter().map(|job| job.object.clone()).chain(orphans);
    cronjobs.chain(others.map(Subject::from)).collect()
}

/// Returns nothing if the subject has gone, or has found an owner.
pub(crate) fn compile(cache: &Cache, mode: Mode, now: Instant, subject: &Subject) -> Option<Dossier> {
    let uid = &subject.object.uid;
    let begin = |labels: BTreeMap<String, String>, created| Compiler {
        cache,
        mode,
        now,
        room: BTreeMap::from([(Resource::Jobs, DOSSIER_ROOM), (Resource::Pods, DOSSIER_ROOM)]),
        dossier: Dossier {
            object: subject.object.clone(),
            labels,
            created,
            objects: Vec::new(),
            cut_short: BTreeSet::new(),
            names: Vec::new(),
            has_lingering_pod: false,
            nodes: BTreeSet::new(),
        },
    };
    let owned = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
    let workload = match subject.object.kind {
        Kind::CronJob => cache.cronjobs.get(uid)?,
        Kind::Job => cache.jobs.get(uid).filter(|job| cache.cronjob_of(job).is_none())?,
        Kind::Pod => {
            let pod = cache.pods.get(uid).filter(|pod| cache.job_of(pod).is_none())?;
            let mut compiler = begin(pod.labels.iter().map(owned).collect(), pod.facts.created);
            compiler.add_pod(pod, true);
            return Some(compiler.dossier);
        }
    };
    let mut compiler = begin(workload.labels.iter().map(owned).collect(), workload.created);
    compiler.add_family(workload, true);
    compiler.room.values_mut().for_each(|room| *room = NEIGHBOUR_ROOM);
    for (position, neighbour) in neighbours(cache, workload, subject).into_iter().enumerate() {
        if position < MOST_NEIGHBOURS {
            compiler.add_family(neighbour, false);
        } else {
            compiler.dossier.cut_short.extend([Resource::CronJobs, Resource::Jobs]);
        }
    }
    Some(compiler.dossier)
}

/// The namesakes, then whatever the option `after` leads to, the nearest first. It stops at one more than is allowed.
fn neighbours<'a>(cache: &'a Cache, workload: &'a Workload, subject: &Subject) -> Vec<&'a Workload> {
    let mut found = vec![workload];
    found.extend(subject.namesakes.iter().filter_map(|uid| cache.jobs.get(uid)).map(AsRef::as_ref));
    let mut position = 0;
    while let Some(&waiter) = found.get(position) {
        position += 1;
        for predecessor in predecessors(cache, waiter) {
            if found.len() <= MOST_NEIGHBOURS + 1 && found.iter().all(|it| it.object.uid != predecessor.object.uid) {
                found.push(predecessor);
            }
        }
    }
    found.split_off(1)
}

/// A CronJob's template, and each of its Jobs, may name others than the CronJob does.
fn predecessors<'a>(cache: &'a Cache, waiter: &'a Workload) -> Vec<&'a Workload> {
    let family = [waiter].into_iter().chain(jobs_of(cache, waiter));
    let named = family.flat_map(Workload::predecessors).collect::<BTreeSet<_>>().into_iter();
    let namespace = &waiter.object.namespace;
    let found = named.filter_map(|predecessor| match predecessor {
        Predecessor::CronJob(name) => cache.cronjobs.named(namespace, &name),
        Predecessor::Job(name) => cache.jobs.named(namespace, &name),
    });
    found.map(AsRef::as_ref).collect()
}

fn jobs_of<'a>(cache: &'a Cache, cronjob: &'a Workload) -> impl Iterator<Item = &'a Workload> {
    cache.jobs.group(&cronjob.object.uid).map(AsRef::as_ref).filter(|job| cache.cronjob_of(job).is_some())
}

struct Compiler<'a> {
    cache: &'a Cache,
    mode: Mode,
    now: Instant,
    /// The bytes that are left for Jobs, and for pods.
    room: BTreeMap<Resource, usize>,
    dossier: Dossier,
}

impl Compiler<'_> {
    /// What tells most goes in first: unfinished and recent Jobs, and pods that are in trouble.
    fn add_family(&mut self, head: &Workload, is_own: bool) {
        let cache = self.cache;
        let mut jobs = vec![head];
        if head.object.kind == Kind::CronJob {
            self.add_workload(head, is_own);
            jobs = jobs_of(cache, head).collect();
            jobs.sort_by_key(|job| (job.progress.active == 0, Reverse(job.created)));
        }
        let mut pods = Vec::new();
        for job in jobs {
            if !self.has_room(Resource::Jobs) {
                break;
            }
            self.add_workload(job, is_own);
            pods.extend(cache.pods.group(&job.object.uid).filter(|pod| cache.job_of(pod).is_some()));
        }
        pods.sort_by_key(|pod| (pod.facts.detail.is_none(), pod.facts.phase == Phase::Succeeded));
        for pod in pods {
            if !self.has_room(Resource::Pods) {
                break;
            }
            self.add_pod(pod, is_own);
        }
    }

    fn add_workload(&mut self, workload: &Workload, is_own: bool) {
        let view = records::view(self.cache, self.mode, workload);
        let resource = if workload.object.kind == Kind::Job { Resource::Jobs } else { Resource::CronJobs };
        self.add(resource, completed(&view, workload).unwrap_or(view));
        self.dossier.names.extend(is_own.then(|| workload.object.name.clone()));
    }

    fn add_pod(&mut self, pod: &CachedPod, is_own: bool) {
        self.add(Resource::Pods, pod.explained.to_string());
        let facts = &pod.facts;
        let is_over = matches!(facts.phase, Phase::Succeeded | Phase::Failed);
        let since = facts.ready_changed.unwrap_or(facts.created);
        let lingers = !is_over && (!facts.ready || facts.deletion.is_some()) && self.now - since > LINGERING;
        self.dossier.names.extend(is_own.then(|| facts.name.clone()));
        if is_own && lingers {
            self.dossier.has_lingering_pod = true;
            self.dossier.nodes.extend(facts.node.clone());
        }
    }

    fn add(&mut self, resource: Resource, json: String) {
        self.room.entry(resource).and_modify(|room| *room = room.saturating_sub(json.len()));
        self.dossier.objects.push(json);
    }

    /// Notes a refusal in the dossier.
    fn has_room(&mut self, resource: Resource) -> bool {
        let is_full = self.room.get(&resource) == Some(&0);
        self.dossier.cut_short.extend(is_full.then_some(resource));
        !is_full
    }
}

/// A view with what `explain` needs besides: its kind, which the items of a list lack, and its managers.
fn completed(view: &str, workload: &Workload) -> Option<String> {
    let mut parts: BTreeMap<&str, &RawValue> = serde_json::from_str(view).ok()?;
    let mut metadata: BTreeMap<&str, &RawValue> = serde_json::from_str(parts.get("metadata")?.get()).ok()?;
    if let Some(managers) = &workload.managers {
        metadata.insert("managedFields", serde_json::from_str(managers).ok()?);
    }
    let metadata = serde_json::value::to_raw_value(&metadata).ok()?;
    let kind = serde_json::value::to_raw_value(workload.object.kind.as_str()).ok()?;
    parts.extend([("kind", &*kind), ("metadata", &*metadata)]);
    serde_json::to_string(&parts).ok()
}
