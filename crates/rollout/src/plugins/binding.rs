//! What a plugin applies to, and with which settings.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use jobwright_cluster::{Connection, Selector};
use jobwright_wit::policy::dispatch::Settings;

const FALLBACKS: [&str; 8] = ["allow", "skip", "defer", "hold", "count", "ignore", "fail-index", "fail-job"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Binding {
    pub namespaces: Option<Namespaces>,
    pub selector: Option<Selector>,
    /// What a missing or broken plugin amounts to: verdicts joined by commas.
    pub on_failure: Option<String>,
    pub settings: Settings,
}

impl Binding {
    /// With neither namespaces nor a selector, a plugin applies only to the objects that name it.
    pub fn covers(&self, namespace: &str, labels: &BTreeMap<String, String>) -> bool {
        (self.namespaces.is_some() || self.selector.is_some())
            && self.namespaces.as_ref().is_none_or(|namespaces| namespaces.contains(namespace))
            && self.selector.as_ref().is_none_or(|selector| selector.matches(labels))
    }

    /// What it covers, in words.
    pub fn scope(&self) -> String {
        let place = match &self.namespaces {
            Some(Namespaces::Only(_)) => self.namespaces.iter().map(ToString::to_string).collect(),
            _ => "all namespaces".to_owned(),
        };
        match (&self.namespaces, &self.selector) {
            (None, None) => "objects that name it".into(),
            (_, None) => place,
            (_, Some(selector)) => format!("{selector} in {place}"),
        }
    }
}

/// Written as `*`, or as names joined by commas.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Namespaces {
    All,
    Only(BTreeSet<String>),
}

impl Namespaces {
    pub fn contains(&self, namespace: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.contains(namespace),
        }
    }
}

impl fmt::Display for Namespaces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("*"),
            Self::Only(names) => f.write_str(&names.iter().map(String::as_str).collect::<Vec<_>>().join(",")),
        }
    }
}

impl FromStr for Namespaces {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "*" {
            return Ok(Self::All);
        }
        text.split(',').map(|name| Connection::parse_namespace(name.trim())).collect::<Result<_, _>>().map(Self::Only)
    }
}

/// A plugin's name ends up in a ConfigMap's name, in records and in metrics.
pub fn check_name(name: &str) -> Result<String, String> {
    Connection::parse_namespace(name)
        .map_err(|_| "a plugin's name has up to 63 lower-case letters, digits and inner hyphens".into())
}

pub fn parse_fallbacks(text: &str) -> Result<String, String> {
    match text.split(',').find(|verdict| !FALLBACKS.contains(&verdict.trim())) {
        Some(verdict) => Err(format!("{verdict:?} is not one of {}", FALLBACKS.join(", "))),
        None => Ok(text.into()),
    }
}

/// A setting's name must do as part of a key in a ConfigMap.
pub fn parse_setting(text: &str) -> Result<(String, String), String> {
    let is_name = |key: &str| {
        (1..=200).contains(&key.len()) && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    match text.split_once('=') {
        Some((key, value)) if is_name(key) => Ok((key.into(), value.into())),
        _ => Err(format!("{text:?} is not SETTING=VALUE, with a name of letters, digits, - _ and .")),
    }
}
