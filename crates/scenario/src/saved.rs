//! Objects that were saved from a cluster, by `jobwright dump` or by `kubectl get`, as `explain` reads them.

use jobwright_wit::report::wrong_type_key;
use jobwright_wit::{Entry, Instant, names};
use serde_json::Value;

use crate::dump::{self, Header};
use crate::error::Error;
use crate::file::{Document, Source};
use crate::json::without_nulls;
use crate::manifest::{first_wrong_type, kind};

/// The kinds that `explain` reads. It says so itself if an object has none.
const KINDS: [&str; 10] =
    ["CronJob", "Job", "Pod", "Event", "Node", "Namespace", "ResourceQuota", "Lease", "ConfigMap", ""];

#[derive(Clone, Debug)]
pub struct Saved {
    /// When they were saved. Only a dump says so.
    pub at: Option<Instant>,
    header: Option<Header>,
    objects: Vec<Document>,
    wrong_types: Vec<Entry>,
}

/// What one question of `explain` would have read on the cluster.
pub struct View {
    pub objects: Vec<Document>,
    pub unseen: Vec<Entry>,
    pub extensions: Vec<Entry>,
}

impl Saved {
    /// Gives nothing if the files have a scenario, or if nothing in them has been in a cluster.
    pub fn read(sources: &[Source]) -> Result<Option<Self>, Error> {
        let (mut header, mut objects) = (None, Vec::new());
        for source in sources {
            for document in source.documents()? {
                if document.is_scenario() {
                    return Ok(None);
                } else if dump::is_header(&document) {
                    if header.replace(Header::read(&document)?).is_some() {
                        let help = "each has a time of its own: read one at a time, or save all namespaces with -A";
                        return Err(document.origin().error("this is a second dump").help(help));
                    }
                } else if let Some(meant) = kind::meant(&document).filter(|meant| *meant != document.kind()) {
                    let fault = kind::misspelt(document.kind(), meant);
                    return Err(document.origin().key("kind").error(fault.cause).or_help(fault.help));
                } else if KINDS.contains(&document.kind()) {
                    objects.push(document);
                }
            }
        }
        let is_dated = |object: &Document| object.has(&["metadata", "creationTimestamp"]);
        if header.is_none() && !objects.iter().filter(|it| is_workload(it)).any(is_dated) {
            let trimmed = objects.iter().find(|object| is_workload(object) && object.has(&["status"]));
            return trimmed.map_or(Ok(None), |object| Err(undated(object)));
        }
        let at = header.as_ref().map(|header| header.saved_at.as_millisecond());
        let wrong_types = objects.iter().filter_map(wrong_type).collect();
        Ok(Some(Self { at, header, objects, wrong_types }))
    }

    /// The one namespace that a dump was made of.
    pub fn namespace(&self) -> Option<&str> {
        self.header.as_ref()?.namespace.as_deref()
    }

    /// What is read of a namespace, or of all, for a report on the object of this name, or on all that needs attention.
    pub fn view(&self, namespace: Option<&str>, name: Option<&str>) -> View {
        let namespace = namespace.or(self.namespace());
        let is_within = |home: &str| home.is_empty() || namespace.is_none_or(|wanted| wanted == home);
        let mut groups = self.header.iter().flat_map(|header| &header.shared_groups);
        let group = groups.find(|it| is_within(&it.namespace) && it.waiting.iter().any(|it| Some(&**it) == name));
        let is_neighbour = |home: &str| {
            group.is_some_and(|group| group.namespaces.as_ref().is_none_or(|all| all.iter().any(|it| it == home)))
        };
        let is_read = |object: &&Document| {
            let home = object.text(&["metadata", "namespace"]);
            match object.kind() {
                "Lease" => true,
                "Namespace" if self.header.is_some() && namespace.is_none() => {
                    object.text(&["metadata", "labels", names::RUN_LABEL]) == "true"
                }
                "Namespace" => is_within(object.text(&["metadata", "name"])),
                _ => is_within(home) || is_workload(object) && is_neighbour(home),
            }
        };
        let objects: Vec<_> = self.objects.iter().filter(is_read).cloned().collect();
        let facts = self.header.iter().flat_map(|header| &header.facts).filter(|fact| is_within(&fact.namespace));
        let facts = facts.filter(|fact| name.map_or(fact.in_survey, |name| name == fact.name));
        View {
            extensions: facts.map(|fact| fact.extension.clone()).chain(self.wrong_types.iter().cloned()).collect(),
            unseen: self.header.as_ref().map_or_else(|| absent(&objects), |header| header.unseen.clone()),
            objects,
        }
    }
}

impl View {
    /// To Kubernetes, a field with no value is absent.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.objects.iter().map(|object| without_nulls(object.value()))
    }

    pub fn has_workload(&self) -> bool {
        self.objects.iter().any(is_workload)
    }
}

fn is_workload(object: &Document) -> bool {
    matches!(object.kind(), "Job" | "CronJob")
}

/// It is no error here: the core may not read that field, and one faulty object must not hide the others.
fn wrong_type(object: &Document) -> Option<Entry> {
    let is_checked = is_workload(object) || object.kind() == "Pod";
    let fault = is_checked.then(|| first_wrong_type(object.value()))??;
    let help = fault.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
    let cause = object.origin().join(&fault.path).error(format!("{fault}{help}"));
    let [namespace, name] = ["namespace", "name"].map(|field| object.text(&["metadata", field]));
    Some(Entry::new(wrong_type_key(object.kind(), namespace, name), cause.to_string()))
}

fn undated(object: &Document) -> Error {
    let (kind, name) = (object.kind(), object.text(&["metadata", "name"]));
    let message = format!("{kind} {name:?} has a status, but no metadata.creationTimestamp");
    let help = "its metadata was trimmed: save it again, whole, or with `jobwright dump`, which leaves out secrets";
    object.origin().key("metadata").error(message).help(help)
}

/// What kubectl saved cannot say whether there were none of a kind, or none were asked for.
fn absent(objects: &[Document]) -> Vec<Entry> {
    let lacks = |kind: &str| objects.iter().all(|object| object.kind() != kind);
    let kinds = ["Job", "Pod", "Event", "Node"].into_iter().filter(|kind| lacks(kind));
    let mut unseen: Vec<_> =
        kinds.map(|kind| Entry::new(format!("{}s", kind.to_lowercase()), "none were saved")).collect();
    // That annotation is no longer kept up to date, so without the histories it may pass for the whole story.
    if lacks("ConfigMap") && objects.iter().any(|object| object.has(&["metadata", "annotations", names::RUNS])) {
        unseen.push(Entry::new("configmaps", "none were saved, and a CronJob's own record may be out of date"));
    }
    unseen
}
