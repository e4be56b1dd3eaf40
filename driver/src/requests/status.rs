//! Writing a status together with our records.

use jobwright_wit::{Duty, StatusWrite};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Draft, resource_of};
use crate::Verb;
use crate::cache::Workload;

#[derive(Default, Deserialize)]
struct Stored {
    status: Value,
}

/// A merge patch of what differs. The version makes it as safe as an update, and it leaves the rest of the object,
/// which the driver has trimmed, alone.
pub fn write(subject: &Workload, version: u64, write: &StatusWrite, duty: Duty) -> Draft {
    let mut patch = json!({"metadata": {"resourceVersion": version.to_string()}});
    for change in &write.annotations {
        patch["metadata"]["annotations"][&change.key] = change.value.clone().into();
    }
    if duty != Duty::Observe {
        let stored: Stored = serde_json::from_str(&subject.view).unwrap_or_default();
        patch["status"] = difference(&stored.status, serde_json::from_str(&write.status).unwrap_or_default());
    }
    Draft::new(resource_of(subject.object.kind), &subject.object.name, Verb::PatchStatus(patch))
}

fn difference(stored: &Value, desired: Value) -> Value {
    let (Value::Object(stored), Value::Object(_)) = (stored, &desired) else { return desired };
    let mut patch: Map<_, _> =
        stored.keys().filter(|key| desired.get(key).is_none()).map(|key| (key.clone(), Value::Null)).collect();
    let Value::Object(desired) = desired else { return patch.into() };
    for (key, value) in desired.into_iter().filter(|(key, value)| stored.get(key) != Some(value)) {
        let change = difference(stored.get(&key).unwrap_or(&Value::Null), value);
        patch.insert(key, change);
    }
    patch.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patch_sets_what_differs_and_removes_what_is_missing() {
        let stored = json!({"active": 1, "ready": 0, "lists": {"failed": ["a"], "succeeded": ["b"]}});
        let desired = json!({"ready": 0, "failed": 1, "lists": {"succeeded": ["b"]}, "empty": {}});
        assert_eq!(
            difference(&stored, desired),
            json!({"active": null, "failed": 1, "lists": {"failed": null}, "empty": {}})
        );
    }
}
