//! Reading and writing the fields of Kubernetes objects that are held as plain JSON.

use jiff::Timestamp;
use jobwright_driver::conditions;
use jobwright_wit::{Instant, names};
use serde_json::Value;

pub const SECOND: i64 = 1_000;

/// A string field, empty if absent.
pub fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// A list field, empty if absent.
pub fn items(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of a map field, of which there are none if it is absent.
pub fn entries(field: &Value) -> impl Iterator<Item = (&String, &Value)> {
    field.as_object().into_iter().flatten()
}

/// A string field of an object's metadata.
pub fn meta<'a>(object: &'a Value, field: &str) -> &'a str {
    text(&object["metadata"][field])
}

/// The object's condition of this type, if that is True.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    items(&object["status"]["conditions"])
        .iter()
        .find(|held| text(&held["type"]) == kind && text(&held["status"]) == "True")
}

/// The condition that makes a Job finished.
pub fn ending(job: &Value) -> Option<&Value> {
    conditions::finished(&job["status"])
}

/// Whether a pod has succeeded or failed.
pub fn is_terminal(pod: &Value) -> bool {
    matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed")
}

/// The object's owner reference with `controller: true`.
pub fn controller(object: &Value) -> Option<&Value> {
    items(&object["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true)
}

/// Whether the start gate has decided that a Job never runs.
pub fn is_skipped(job: &Value) -> bool {
    condition(job, names::WAITING).is_some_and(|waiting| waiting["reason"] == names::SKIPPED)
}

pub fn has_finalizer(object: &Value, finalizer: &str) -> bool {
    items(&object["metadata"]["finalizers"]).iter().any(|held| text(held) == finalizer)
}

pub fn timestamp(at: Instant) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or(Timestamp::MAX)
}

/// An API time field, which holds whole seconds.
pub fn write_time(at: Instant) -> String {
    timestamp(at - at.rem_euclid(SECOND)).to_string()
}

pub fn read_time(field: &Value) -> Option<Instant> {
    Some(field.as_str()?.parse::<Timestamp>().ok()?.as_millisecond())
}

pub fn remove(object: &mut Value, fields: &[&str]) {
    if let Some(object) = object.as_object_mut() {
        object.retain(|field, _| !fields.contains(&field.as_str()));
    }
}

/// To the server a null is an absent field, and in a patch it removes one.
pub fn without_nulls(mut value: Value) -> Value {
    match &mut value {
        Value::Object(fields) => fields.retain(|_, field| {
            *field = without_nulls(field.take());
            !field.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| *item = without_nulls(item.take())),
        _ => {}
    }
    value
}
