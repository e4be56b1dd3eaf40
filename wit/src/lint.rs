//! What the core is asked about manifests that have yet to be applied, and what it answers.

use serde::{Deserialize, Serialize};

use crate::policy::Inspection;
use crate::{Entry, Mode};

/// The annotation that lists the codes which are not to be reported of its object, joined by commas. It lies outside
/// [`PREFIX`](crate::names::PREFIX), where a controller would take it for a misspelt option.
pub const WAIVER: &str = "lint.jobwright.dev/ignore";

/// Every code that `lint` gives, whether the core or the reader of the files finds it. A plugin's begin with `plugin/`.
pub const CODES: [&str; 31] = [
    "unreadable",
    "unknown-kind",
    "unknown-field",
    "invalid-field",
    "repeated-key",
    "repeated-name",
    "invalid-schedule",
    "unknown-time-zone",
    "never-fires",
    "day-fields-ored",
    "every-minute",
    "ignored-range",
    "oversized-step",
    "uneven-step",
    "short-interval",
    "dst-gap",
    "dst-repeat",
    "no-controller",
    "unsupported-field",
    "invalid-option",
    "option-has-no-effect",
    "invalid-waiver",
    "unknown-plugin",
    "plugin-failed",
    "predecessor-cycle",
    "predecessor-missing",
    "deadline-on-pod",
    "forbid-without-deadline",
    "short-starting-deadline",
    "sidecar-outlives-work",
    "ttl-reruns-job",
];

pub fn is_code(word: &str) -> bool {
    CODES.contains(&word) || word.starts_with("plugin/")
}

/// The words in the value of a [`WAIVER`].
pub fn waived(value: &str) -> impl Iterator<Item = &str> {
    value.split([',', ' ', '\n']).map(str::trim).filter(|word| !word.is_empty())
}

/// The plugins that come with Jobwright.
pub const BUNDLED_PLUGINS: [&str; 3] = ["blackout", "circuit-breaker", "failure-by-reason"];

/// The call's objects are Jobs, CronJobs and Namespaces. A Job or CronJob that cannot be decoded draws no finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LintQuery {
    /// The mode of the controller that the manifests are meant for.
    pub mode: Mode,
    /// Its `--default` options.
    pub defaults: Vec<Entry>,
    /// The names of its plugins, other than the bundled ones.
    pub plugins: Vec<String>,
    /// What plugins have said of each object, by its position. Two manifests may well have the same name.
    pub inspections: Vec<Vec<Inspection>>,
    /// The files configure a tool that creates again whatever has gone from the cluster.
    pub has_gitops: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LintReport {
    pub version: u32,
    pub findings: Vec<LintFinding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LintFinding {
    /// The position of the manifest among the call's objects.
    pub object: usize,
    /// The keys and list positions that lead to the field.
    pub path: Vec<String>,
    /// Stable, such as `never-fires`.
    pub code: String,
    pub level: Level,
    pub message: String,
    pub fix: String,
}

/// Ordered from the gravest. The names are those of SARIF's levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    /// The server refuses it, or its work cannot start.
    Error,
    /// It is probably not what was meant.
    Warning,
    /// It is a risk that many accept, or the files cannot settle it.
    Note,
}
