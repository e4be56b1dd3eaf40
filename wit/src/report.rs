//! What the core's `explain` export is asked, and what it answers.
//!
//! Both are JSON. Each [`Query`] has its own report, and all wording is the core's, so that every front
//! end gives the same answers. Within a [`VERSION`], fields and finding codes are only ever added.
//!
//! Reports quote the cluster. Whoever shows one must treat each string as text, not as markup or
//! terminal codes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::overview::HistoryReport;
use crate::{Entry, ExplainInput, Instant};

pub const VERSION: u32 = 1;

/// The key of the extension that says where a saved object has a value of the wrong type. A report gives that as the
/// cause if the object cannot be decoded, since only the reader of the file knows the line.
pub fn wrong_type_key(kind: &str, namespace: &str, name: &str) -> String {
    format!("wrong-type/{kind}/{namespace}/{name}")
}

/// The `query` of an [`ExplainInput`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub version: u32,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Query {
    /// One Job or CronJob, or one slot of a CronJob. Gives an [`Explanation`].
    Object(ObjectQuery),
    /// Everything among the objects that needs attention. Gives an [`Attention`].
    Attention(Viewpoint),
    /// A row for each CronJob among the objects. Gives an [`Overview`](crate::overview::Overview).
    List(Viewpoint),
    /// What a schedule means. Needs no objects, and gives a [`ScheduleReport`].
    Schedule(ScheduleQuery),
    /// Whether these `--default` options are valid. Needs no objects, and gives an [`OptionsReport`].
    Options(Vec<Entry>),
    /// Whether to adopt a Job that is being created, which is the only object. Gives an [`AdoptionReport`].
    Adoption(AdoptionQuery),
    /// What `trigger`, `rerun`, `pause` or `resume` is to write.
    Operation(crate::operations::OperationQuery),
    /// What is wrong or risky in manifests. Gives a [`LintReport`](crate::lint::LintReport).
    Lint(crate::lint::LintQuery),
}

impl Query {
    /// A call that asks this, with no objects yet.
    pub fn into_input(self, now: Instant) -> ExplainInput {
        // Strings, numbers and plain structures always serialise.
        let query = serde_json::to_string(&Request { version: VERSION, query: self }).unwrap_or_default();
        ExplainInput { now, query, objects: Vec::new(), unseen: Vec::new(), extensions: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectQuery {
    pub kind: Kind,
    /// Nothing means whichever namespace has an object of that name.
    pub namespace: Option<String>,
    pub name: String,
    /// A slot, as the user wrote it: RFC 3339, or a date and time or a time of day in the CronJob's zone.
    pub at: Option<String>,
    #[serde(default)]
    pub viewpoint: Viewpoint,
}

/// How the objects are to be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Viewpoint {
    /// The objects were saved at an unknown time: the latest time in them stands in for the present.
    pub saved: bool,
    /// A person chose which objects to save, so an active Job or pod that is not among them may well exist.
    pub partial: bool,
    /// The controller's IANA zone, for schedules that name none. Nothing means that UTC is assumed.
    pub controller_zone: Option<String>,
    /// The kubeconfig context that suggested commands should name.
    pub context: Option<String>,
    /// The controller's `--default` options, where they are known.
    pub defaults: Vec<Entry>,
    /// The objects to report on, if not all. The others are still evidence.
    pub only: Option<BTreeSet<Subject>>,
}

impl Viewpoint {
    pub fn covers(&self, subject: &Subject) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(subject))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    CronJob,
    Job,
    Pod,
}

impl Kind {
    /// As kubectl spells it before a name.
    pub fn resource(self) -> &'static str {
        match self {
            Self::CronJob => "cronjob",
            Self::Job => "job",
            Self::Pod => "pod",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    pub namespace: String,
    pub kind: Kind,
    pub name: String,
}

/// A point in time, for programs and for people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// RFC 3339.
    pub time: String,
    /// Such as `Sat 2025-03-01 03:00:00 UTC`.
    pub text: String,
    /// Such as `14m ago` or `in 2h`.
    pub relative: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub version: u32,
    pub subject: Subject,
    pub now: Moment,
    pub state: State,
    /// The answer, in one sentence.
    pub verdict: String,
    /// Some finding is a [`Severity::Problem`].
    pub needs_attention: bool,
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub facts: Vec<Fact>,
    /// Oldest first.
    pub timeline: Vec<TimelineEvent>,
    /// A CronJob's recent slots, oldest first, or the one that was asked about.
    pub slots: Vec<SlotReport>,
    /// A CronJob's coming slots.
    pub next: Vec<Moment>,
    /// A CronJob's earlier runs and days.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<HistoryReport>,
    /// What could not be seen, and what that leaves open.
    pub unseen: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    /// A Job that is under way.
    Running,
    /// It will not move, or start runs, unless something changes.
    Stuck,
    Suspended,
    /// A Job whose outcome is decided, and which waits for its pods to end.
    Finishing,
    Succeeded,
    /// A Job that failed, or a CronJob whose latest finished run did.
    Failed,
    /// A CronJob that starts its runs.
    Scheduled,
    Deleting,
    /// The object is no more. Only traces of it were found.
    Gone,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Stable, such as `image-not-pulled`.
    pub code: String,
    pub severity: Severity,
    pub certainty: Certainty,
    /// What it is about: the object that was asked for, or one of its Jobs.
    pub subject: Subject,
    /// One sentence.
    pub summary: String,
    pub evidence: Vec<String>,
    pub fixes: Vec<Fix>,
}

/// Ordered from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    /// Work has failed, is lost or cannot move.
    Problem,
    /// Nothing is lost for now, but it is probably not what was meant.
    Warning,
    /// It answers a question, and calls for nothing.
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Certainty {
    /// The objects say so.
    Proven,
    /// It fits what can be seen, but rests on an inference or on something that is missing.
    Likely,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub text: String,
    /// For a POSIX shell, with the cluster's text quoted.
    pub command: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    pub label: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimelineEvent {
    pub at: Moment,
    pub text: String,
}

/// What became of one instant of a schedule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotReport {
    pub at: Moment,
    pub outcome: SlotOutcome,
    pub certainty: Certainty,
    pub job: Option<String>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SlotOutcome {
    Succeeded,
    Failed,
    Running,
    /// It started, and its Job has since been removed.
    Ran,
    /// It has not started, and still can.
    Waiting,
    /// It was left out on purpose.
    Skipped,
    /// It should have started, and never will.
    Missed,
    /// No trace is left either way.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attention {
    pub version: u32,
    pub now: Moment,
    /// One sentence on the whole, with how much was looked at.
    pub verdict: String,
    /// In order of namespace, kind and name. A CronJob stands for its Jobs.
    pub items: Vec<Item>,
    pub unseen: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub subject: Subject,
    pub state: State,
    pub verdict: String,
    /// The problems, the one that the verdict rests on first. Never empty.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleQuery {
    pub expression: String,
    /// As in `spec.timeZone`. Nothing means that UTC is assumed.
    pub time_zone: Option<String>,
    /// How many runs after the call's `now` to list.
    pub count: u32,
}

/// Either `error` is set, or the rest is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleReport {
    pub version: u32,
    /// Why the API server would refuse the expression or the zone.
    pub error: Option<Remark>,
    /// The schedule in words.
    pub words: String,
    /// The zone that applies.
    pub time_zone: String,
    pub next: Vec<Moment>,
    pub warnings: Vec<Remark>,
}

/// A fault in something that the user wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// Stable. Errors are `invalid-schedule`, `unknown-time-zone` and `invalid-option`.
    pub code: String,
    pub message: String,
    /// The way out.
    pub help: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OptionsReport {
    pub version: u32,
    /// One for each unknown name or bad value.
    pub errors: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdoptionQuery {
    /// The Job's, which its metadata may not name yet.
    pub namespace: String,
    /// Those that are known. The webhook knows only `jobwright.dev/run`, and only where the Job's own does not decide.
    pub namespace_labels: BTreeMap<String, String>,
    pub controller_namespace: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AdoptionReport {
    pub version: u32,
    pub adopt: bool,
    pub reason: AdoptionReason,
    /// The reason as a clause, such as `it is in a Kueue queue`.
    pub message: String,
}

/// Why the label gives a Job to Jobwright, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AdoptionReason {
    JobLabel,
    NamespaceLabel,
    NoLabel,
    OptedOut,
    /// It names a controller already, which may be Jobwright.
    ManagedBy,
    /// It is in `kube-system`, or in the controller's own namespace.
    SystemNamespace,
    Kueue,
    UnsupportedField,
    /// A reason that only a later core knows.
    #[serde(other)]
    Other,
}

impl AdoptionReason {
    pub fn adopts(self) -> bool {
        matches!(self, Self::JobLabel | Self::NamespaceLabel)
    }

    /// As in JSON and in metrics.
    pub fn code(self) -> &'static str {
        match self {
            Self::JobLabel => "job-label",
            Self::NamespaceLabel => "namespace-label",
            Self::NoLabel => "no-label",
            Self::OptedOut => "opted-out",
            Self::ManagedBy => "managed-by",
            Self::SystemNamespace => "system-namespace",
            Self::Kueue => "kueue",
            Self::UnsupportedField => "unsupported-field",
            Self::Other => "other",
        }
    }
}
