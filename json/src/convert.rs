//! [`Json`] to and from other types.

use std::sync::Arc;

use serde_json::Value;

use crate::{Field, Fields, Json};

macro_rules! conversions {
    ($($from:ty: |$value:ident| $json:expr;)*) => {$(
        impl From<$from> for Json {
            fn from($value: $from) -> Self {
                $json
            }
        }
    )*};
}

conversions! {
    bool: |truth| Self::Bool(truth);
    i32: |number| Self::Number(number.into());
    u32: |number| Self::Number(number.into());
    i64: |number| Self::Number(number.into());
    &str: |text| Self::String(text.into());
    &String: |text| Self::String(text.into());
    String: |text| Self::String(text.into());
    Vec<Json>: |items| Self::Array(Arc::new(items));
    Fields: |fields| Self::Object(Arc::new(fields));
    Value: |value| Self::from(&value);
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => Self::Bool(*truth),
            Value::Number(number) => Self::Number(number.clone()),
            Value::String(text) => text.into(),
            Value::Array(items) => items.iter().map(Self::from).collect(),
            Value::Object(fields) => {
                Fields::new(fields.iter().map(|(name, value)| Field::new(name.into(), value.into())).collect()).into()
            }
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => Self::Number(number.clone()),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Self::from).collect(),
            Json::Object(_) => json.fields().map(|(name, value)| (name, Self::from(value))).collect(),
        }
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl FromIterator<Json> for Json {
    fn from_iter<I: IntoIterator<Item = Json>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}
