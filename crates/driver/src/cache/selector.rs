//! Label selectors.

use std::collections::BTreeMap;

use serde::Deserialize;

/// An object's labels in one allocation, as `key=value,` for each. Labels cannot hold either sign.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels(Box<str>);

impl<'a> FromIterator<(&'a str, &'a str)> for Labels {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(labels: I) -> Self {
        let labels: Vec<_> = labels.into_iter().map(|(key, value)| [key, "=", value, ","]).collect();
        Self(labels.as_flattened().concat().into())
    }
}

impl Labels {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split(',').filter_map(|label| label.split_once('='))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.split(',').find_map(|label| label.strip_prefix(key)?.strip_prefix('='))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Requirement {
    key: String,
    operator: String,
    values: Vec<String>,
}

impl Selector {
    /// Whether it matches only objects that have this label.
    pub fn requires(&self, label: &str) -> bool {
        let is_positive = |it: &Requirement| it.key == label && matches!(it.operator.as_str(), "In" | "Exists");
        self.match_labels.contains_key(label) || self.match_expressions.iter().any(is_positive)
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        let holds = |Requirement { key, operator, values }: &Requirement| {
            let is_listed = labels.get(key).is_some_and(|value| values.iter().any(|listed| listed == value));
            match operator.as_str() {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => labels.get(key).is_some(),
                "DoesNotExist" => labels.get(key).is_none(),
                _ => false,
            }
        };
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(holds)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn every_operator_means_what_it_does_in_kubernetes() {
        let labels = Labels::from_iter([("app", "a"), ("apple", "")]);
        let matches = |key, operator, values: &[&str]| {
            let selector = json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]});
            from_value::<Selector>(selector).unwrap().matches(&labels)
        };
        assert!(matches("app", "In", &["a", "b"]) && !matches("app", "In", &[""]) && matches("apple", "In", &[""]));
        assert!(matches("ap", "NotIn", &["a"]) && !matches("app", "NotIn", &["a"]));
        assert!(matches("apple", "Exists", &[]) && matches("ap", "DoesNotExist", &[]) && !matches("ap", "Exists", &[]));
    }

    #[test]
    fn a_selector_requires_only_what_it_cannot_match_without() {
        let requires = |selector| from_value::<Selector>(selector).unwrap().requires("app");
        let by_operator = ["In", "Exists", "NotIn", "DoesNotExist"]
            .map(|operator| requires(json!({"matchExpressions": [{"key": "app", "operator": operator}]})));
        assert_eq!(by_operator, [true, true, false, false]);
        assert!(requires(json!({"matchLabels": {"app": ""}})) && !requires(json!({"matchLabels": {"apple": ""}})));
    }
}
