//! Misspelt fields and wrong types, by the types of the Kubernetes API.
//!
//! Each line of `fields.txt` is a type and its fields. A field's type follows a colon, unless it is a string: `[T` is a
//! list of T, and `{T` a map from names to T. A test derives the file from k8s-openapi, whose own readers would make up
//! much of the playground's download.

#[cfg(test)]
mod derivation;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::field_error::FieldError;
use super::quantity;
use crate::error::nearest;
use crate::json::{read_time, text};

const TABLE: &str = include_str!("fields.txt");
/// Kubernetes 1.35 has it, and 1.36 put `schedulingGroup` in its place, so the table lacks it.
const WORKLOAD_REF: &str = "template.spec.workloadRef";

/// Each type's fields, with their types.
static TYPES: LazyLock<FxHashMap<&str, Vec<(&str, &str)>>> = LazyLock::new(|| {
    let field = |word: &'static str| word.split_once(':').unwrap_or((word, ""));
    let lines = TABLE.lines().filter_map(|line| line.split_once(' '));
    lines.map(|(name, fields)| (name, fields.split(' ').map(field).collect())).collect()
});

/// Gives the first fault. An object of another kind than Job, CronJob, Pod and ConfigMap passes.
pub fn check_fields(object: &Value) -> Result<(), FieldError> {
    decode(&mut object.clone()).into_iter().next().map_or(Ok(()), Err)
}

/// Passes over unknown fields, which an object from a newer cluster may well have.
pub fn first_wrong_type(mut object: Value) -> Option<FieldError> {
    decode(&mut object).into_iter().find(|fault| !fault.is_unknown_field())
}

/// Gives every fault, and turns each null in a list into the empty value of its type, as the server's decoder does.
pub fn decode(object: &mut Value) -> Vec<FieldError> {
    let (kind, mut faults) = (text(&object["kind"]).to_owned(), Vec::new());
    if ["Job", "CronJob", "Pod", "ConfigMap"].contains(&kind.as_str()) {
        visit(object, &kind, "", &mut faults);
    }
    faults
}

/// Whether every field that is known has its right type.
pub fn are_well_typed(faults: &[FieldError]) -> bool {
    faults.iter().all(FieldError::is_unknown_field)
}

fn visit(value: &mut Value, of_type: &str, path: &str, faults: &mut Vec<FieldError>) {
    let below = |key: &str| if path.is_empty() { key.into() } else { format!("{path}.{key}") };
    match (value, TYPES.get(of_type)) {
        (Value::Null, _) => {}
        (Value::Array(items), _) if of_type.starts_with('[') => {
            for (position, item) in items.iter_mut().enumerate() {
                if item.is_null() {
                    *item = empty(&of_type[1..]);
                }
                visit(item, &of_type[1..], &format!("{path}[{position}]"), faults);
            }
        }
        (Value::Object(entries), _) if of_type.starts_with('{') => {
            entries.iter_mut().for_each(|(key, entry)| visit(entry, &of_type[1..], &below(key), faults));
        }
        (Value::Object(fields), Some(known)) => {
            for (name, field) in fields {
                match known.iter().find(|(known, _)| known == name) {
                    Some((_, of_type)) => visit(field, of_type, &below(name), faults),
                    None if below(name).ends_with(WORKLOAD_REF) => {}
                    None => faults.push(unknown_field(below(name), name, known)),
                }
            }
        }
        (value, _) => {
            faults.extend(expectation(value, of_type).map(|expected| wrong_type(path, value, of_type, expected)))
        }
    }
}

fn empty(of_type: &str) -> Value {
    match of_type {
        "" => json!(""),
        "int32" | "int64" => json!(0),
        _ if TYPES.contains_key(of_type) => Map::new().into(),
        _ => Value::Null,
    }
}

/// What a value should have been, if it does not fit its type.
fn expectation(value: &Value, of_type: &str) -> Option<&'static str> {
    let is_int32 = value.as_i64().is_some_and(|number| i32::try_from(number).is_ok());
    let (fits, expected) = match of_type {
        "any" => return None,
        "" => (value.is_string(), "text"),
        "bool" => (value.is_boolean(), "true or false"),
        "int32" if value.is_i64() => (is_int32, "a whole number of at most 2147483647"),
        "int32" | "int64" => (value.is_i64(), "a whole number"),
        "IntOrString" => (is_int32 || value.is_string(), "a whole number or a name"),
        "Quantity" => (quantity::read(value).is_some(), "an amount such as 500m, 2 or 1Gi"),
        "Time" => (read_time(value).is_some(), "a time such as 2025-01-01T03:00:00Z"),
        _ if of_type.starts_with('[') => (false, "a list"),
        _ => (false, "a map of keys and values"),
    };
    (!fits).then_some(expected)
}

fn wrong_type(path: &str, value: &Value, of_type: &str, expected: &str) -> FieldError {
    let found = match value {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a map".into(),
        Value::Number(number) => format!("the number {number}"),
        other => other.to_string(),
    };
    let help = match (value, of_type) {
        (Value::Number(_), "") => Some("put quotes around the value"),
        (Value::Bool(_), "") => {
            Some("put quotes around the value: YAML reads yes, no, on, off, y and n as true or false too")
        }
        (Value::Object(_), "") => {
            Some("put quotes around a value that has a colon and a space in it, or starts with {")
        }
        (Value::String(written), "int32" | "int64") if written.parse::<i64>().is_ok() => Some("remove the quotes"),
        (Value::String(written), "bool") if written.parse::<bool>().is_ok() => Some("remove the quotes"),
        _ if of_type.starts_with('[') => Some("start each item with a dash and a space"),
        (Value::Array(_), _) => Some("remove the dash before it"),
        _ => None,
    };
    FieldError { help: help.map(Into::into), ..FieldError::new(path, format!("must be {expected}, not {found}")) }
}

fn unknown_field(path: String, name: &str, known: &[(&str, &str)]) -> FieldError {
    let is_known_elsewhere = TYPES.values().flatten().any(|(known, _)| *known == name);
    let help = match nearest(name, known.iter().map(|(known, _)| *known)) {
        Some(meant) if !is_known_elsewhere || meant.starts_with(name) => Some(format!("did you mean {meant}?")),
        _ => is_known_elsewhere.then(|| format!("{name} belongs at another level: check the indentation")),
    };
    FieldError { help, ..FieldError::unknown_field(path) }
}
