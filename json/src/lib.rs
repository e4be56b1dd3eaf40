//! JSON whose copies share what they have in common.

mod convert;
mod fields;
mod read;
#[cfg(test)]
mod tests;
mod write;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde_json::Number;
use smol_str::SmolStr;

use crate::fields::Field;
pub use crate::fields::Fields;

/// It reads like a [`serde_json::Value`], but a clone costs nothing, and a change copies only the path that leads to it.
///
/// The driver writes its requests in it, and a simulated run holds many versions of each object, which differ in a
/// few fields and share the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(SmolStr),
    Array(Arc<Vec<Json>>),
    Object(Arc<Fields>),
}

/// A [`Json`] object: `object! { "name": name, "state": object! {} }`.
#[macro_export]
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::Json::of([$(($name, $crate::Json::from($value))),*])
    };
}

impl Json {
    /// What [`object!`] comes to.
    pub fn of<const N: usize>(fields: [(&'static str, Self); N]) -> Self {
        Fields::new(fields.map(|(name, value)| Field::new(SmolStr::new_static(name), value)).into()).into()
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Number(number) = self { number.as_i64() } else { None }
    }

    pub fn as_u64(&self) -> Option<u64> {
        if let Self::Number(number) = self { number.as_u64() } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_array(&self) -> Option<&Vec<Self>> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn as_array_mut(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Array(items) = self { Some(Arc::make_mut(items)) } else { None }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// None, unless it is an object.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (&str, &Self)> {
        let fields = if let Self::Object(fields) = self { &fields.0[..] } else { &[] };
        fields.iter().map(|field| (field.name.as_str(), &field.value))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Object(fields) = self else { return None };
        fields.position(name).map(|position| &fields.0[position].value)
    }

    /// Unlike indexing, it adds no field.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Object(fields) = self else { return None };
        fields.position(name).map(|position| &mut Arc::make_mut(fields).0[position].value)
    }

    /// Drops an object's other fields.
    pub fn retain(&mut self, keep: impl Fn(&str, &Self) -> bool) {
        if let Self::Object(fields) = self
            && !fields.0.iter().all(|field| keep(&field.name, &field.value))
        {
            Arc::make_mut(fields).0.retain(|field| keep(&field.name, &field.value));
        }
    }

    /// Applies a merge patch, as RFC 7386 defines it.
    pub fn merge(&mut self, patch: &Self) {
        if !patch.is_object() {
            return self.clone_from(patch);
        }
        if !self.is_object() {
            *self = Self::of([]);
        }
        for (name, change) in patch.fields() {
            if change.is_null() { self.retain(|held, _| held != name) } else { self[name].merge(change) }
        }
    }
}

/// Null for what is not there.
impl Index<&str> for Json {
    type Output = Self;

    #[inline]
    fn index(&self, name: &str) -> &Self {
        self.get(name).unwrap_or(&Self::Null)
    }
}

impl Index<usize> for Json {
    type Output = Self;

    fn index(&self, position: usize) -> &Self {
        self.as_array().and_then(|items| items.get(position)).unwrap_or(&Self::Null)
    }
}

/// Adds the field if it is not there. Anything but an object gives way to one.
impl IndexMut<&str> for Json {
    fn index_mut(&mut self, name: &str) -> &mut Self {
        let Self::Object(fields) = self else {
            *self = Self::of([]);
            return &mut self[name];
        };
        Arc::make_mut(fields).entry(name)
    }
}

macro_rules! comparable {
    ($($other:ty: |$json:ident, $value:ident| $is_equal:expr;)*) => {$(
        impl PartialEq<$other> for Json {
            fn eq(&self, $value: &$other) -> bool {
                let $json = self;
                $is_equal
            }
        }
    )*};
}

comparable! {
    str: |json, text| json.as_str() == Some(text);
    &str: |json, text| json.as_str() == Some(text);
    String: |json, text| json.as_str() == Some(text);
    i64: |json, number| json.as_i64() == Some(*number);
    bool: |json, truth| *json == Json::Bool(*truth);
}
