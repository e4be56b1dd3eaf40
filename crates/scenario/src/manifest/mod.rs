//! Job and CronJob manifests: reading them as people have them, and what the API server would make of them.

use serde_json::{Map, Value, json};

pub mod defaults;
mod field_error;
mod fields;
pub(crate) mod kind;
mod quantity;
mod review;
pub mod validation;

use self::defaults::GENERATED_LABELS;
pub use self::field_error::FieldError;
pub(crate) use self::fields::{check_fields, first_wrong_type};
pub use self::review::{Reviewed, review};
use crate::error::{Error, Place};
use crate::file::Origin;
use crate::json::{meta, remove, text};

/// A Job or CronJob, and where it was written.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub object: Value,
    origin: Origin,
    /// A short manifest is written as a spec alone, so its origin is that of the spec.
    is_short: bool,
}

impl Manifest {
    /// The line of the field under these keys, or of the nearest thing around it that was written.
    pub fn place(&self, keys: &[&str]) -> Place {
        let below = |keys: &[&str]| keys.iter().fold(self.origin.clone(), |origin, key| origin.key(key)).place();
        match keys {
            ["spec", rest @ ..] if self.is_short => below(rest),
            ["metadata", "annotations", key] if self.is_short => {
                let option = below(&["options", key.strip_prefix(jobwright_wit::names::PREFIX).unwrap_or(key)]);
                if option == below(&["options"]) && below(keys) != below(&[]) { below(keys) } else { option }
            }
            _ => below(keys),
        }
    }

    pub fn error(&self, fault: FieldError) -> Error {
        let path = fault.path.strip_prefix("spec").filter(|_| self.is_short).unwrap_or(&fault.path);
        let (kind, name) = (text(&self.object["kind"]), meta(&self.object, "name"));
        let message = if fault.path == "kind" { fault.cause } else { format!("{kind} {name:?}: {fault}") };
        self.origin.join(path).error(message).or_help(fault.help)
    }
}

/// Drops what `kubectl get` shows, and a new object may not have.
pub fn strip_server_fields(object: &mut Value) {
    let was_stored = !object["metadata"]["uid"].is_null();
    let stored = ["uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "selfLink"];
    remove(&mut object["metadata"], &stored);
    remove(&mut object["metadata"], &["deletionGracePeriodSeconds", "managedFields", "ownerReferences", "finalizers"]);
    let has_generated = was_stored || !object["spec"]["template"]["metadata"]["labels"][GENERATED_LABELS[0]].is_null();
    if object["kind"] == "Job" && object["spec"]["manualSelector"] != true && has_generated {
        remove(&mut object["spec"], &["selector"]);
        for labels in ["/metadata/labels", "/spec/template/metadata/labels"] {
            if let Some(labels) = object.pointer_mut(labels) {
                remove(labels, &GENERATED_LABELS);
            }
        }
    }
}

/// The object that a short manifest stands for, with only what it says.
pub(crate) fn expand_short(kind: &str, name: &str, spec: &Map<String, Value>) -> Value {
    let mut spec = spec.clone();
    let mut metadata = json!({ "name": name });
    for (option, value) in spec.get("options").and_then(Value::as_object).into_iter().flatten() {
        let value = if value.is_string() || value.is_null() { value.clone() } else { value.to_string().into() };
        metadata["annotations"][format!("{}{option}", jobwright_wit::names::PREFIX)] = value;
    }
    spec.retain(|field, value| field != "options" || !value.is_object());
    if let Some(given) = spec.remove("metadata") {
        json_patch::merge(&mut metadata, &given);
    }
    json!({ "apiVersion": "batch/v1", "kind": kind, "metadata": metadata, "spec": spec })
}

/// Gives a short manifest, whose fields have the right types, the pod template that it left out.
pub(crate) fn complete(object: &mut Value) {
    let job = if object["kind"] == "CronJob" { &mut object["spec"]["jobTemplate"] } else { object };
    let pod = &mut job["spec"]["template"]["spec"];
    defaults::set(pod, "restartPolicy", "Never");
    defaults::set(pod, "containers", json!([{ "name": "main" }]));
    for list in ["containers", "initContainers"] {
        pod.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().for_each(give_image);
    }
}

pub(crate) fn give_image(container: &mut Value) {
    defaults::set(container, "image", format!("example.com/{}:1", text(&container["name"])));
}
