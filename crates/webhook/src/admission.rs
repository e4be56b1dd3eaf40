//! Answering for one new Job. The core decides, within what this controller could run.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use jiff::Timestamp;
use jobwright_cluster::PROBE_LABEL;
use jobwright_driver::{Core, CoreError};
use jobwright_wit::report::{AdoptionQuery, AdoptionReason, AdoptionReport, Query};
use jobwright_wit::{ExplainInput, names};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::leader::Leader;
use crate::metrics::Metrics;
use crate::replica::Replica;
use crate::review::Request;

/// A core that never returns takes up no more threads than this.
const CONCURRENT_CALLS: usize = 2;
/// The API server may cut a longer warning.
const WARNING_CHARS: usize = 256;

/// What the API server's selectors found the label on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labelled {
    Job,
    Namespace,
}

pub struct Admission {
    replica: Replica,
    leader: Leader,
    metrics: Metrics,
    calls: Arc<Semaphore>,
}

enum Outcome {
    Decided(AdoptionReport),
    /// The controller's watches would never show it the Job.
    NotWatched,
    NoLeader,
    /// The core does not know the question, as that of release 0.1 does not, or it failed.
    NoAnswer,
}

impl Admission {
    pub fn new(replica: Replica, leader: Leader, metrics: Metrics) -> Self {
        Self { replica, leader, metrics, calls: Arc::new(Semaphore::new(CONCURRENT_CALLS)) }
    }

    pub async fn answer(&self, request: &Request<'_>, labelled: Labelled) -> Value {
        if !request.creates_a_job() {
            return request.leave(None);
        }
        let outcome = self.decide(request, labelled).await.unwrap_or_else(|error| {
            // The old core's answer is the same for every Job, and the warning tells whoever creates one.
            if !matches!(error.downcast_ref(), Some(CoreError::Rejected(_))) {
                tracing::warn!(namespace = request.namespace, error = format!("{error:#}"), "Leaving a Job to stock");
            }
            Outcome::NoAnswer
        });
        let is_adopted = matches!(&outcome, Outcome::Decided(report) if report.adopt);
        if !request.dry_run {
            self.metrics.count(is_adopted, outcome.reason());
        }
        if is_adopted {
            return request.adopt();
        }
        request.leave(outcome.warning().filter(|_| !request.names_a_controller()))
    }

    async fn decide(&self, request: &Request<'_>, labelled: Labelled) -> anyhow::Result<Outcome> {
        let text = jobwright_driver::trimmed(request.object.get()).context("the Job cannot be read")?;
        let job: Value = serde_json::from_str(&text)?;
        let is_in_scope = self.replica.namespace.as_ref().is_none_or(|only| *only == request.namespace);
        if !is_in_scope || !job["metadata"]["labels"][PROBE_LABEL].is_null() {
            return Ok(Outcome::NotWatched);
        }
        let label = (labelled == Labelled::Namespace).then(|| (names::RUN_LABEL.into(), "true".into()));
        let query = Query::Adoption(AdoptionQuery {
            namespace: request.namespace.clone(),
            namespace_labels: BTreeMap::from_iter(label),
            controller_namespace: self.replica.home.clone(),
        });
        let input = ExplainInput { objects: vec![text], ..query.into_input(Timestamp::now().as_millisecond()) };
        let report = self.ask_core(input).await?;
        if report.adopt {
            anyhow::ensure!(job["spec"]["managedBy"].is_null(), "the core would take a Job from its controller");
            if !self.leader.runs_jobs_in(&request.namespace).await {
                return Ok(Outcome::NoLeader);
            }
        }
        Ok(Outcome::Decided(report))
    }

    async fn ask_core(&self, input: ExplainInput) -> anyhow::Result<AdoptionReport> {
        let permit = Arc::clone(&self.calls).acquire_owned().await?;
        let mut core = self.replica.core.borrow().clone();
        let call = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            core.explain(&input)
        });
        serde_json::from_str(&call.await??).context("the core's answer cannot be read")
    }
}

impl Outcome {
    fn reason(&self) -> &'static str {
        match self {
            Self::Decided(report) => report.reason.code(),
            Self::NotWatched => "not-watched",
            Self::NoLeader => "no-leader",
            Self::NoAnswer => "no-answer",
        }
    }

    /// There is none where the Job itself says that it is another's.
    fn warning(&self) -> Option<String> {
        let why = match self {
            Self::Decided(report) => match report.reason {
                AdoptionReason::ManagedBy | AdoptionReason::Kueue | AdoptionReason::OptedOut => return None,
                _ => &report.message,
            },
            Self::NotWatched => "Jobwright does not watch it",
            Self::NoLeader => "Jobwright has no leader",
            Self::NoAnswer => {
                "Jobwright's core gave no answer; if it is that of release 0.1.0, run `jobwright core upgrade embedded`"
            }
        };
        let warning = format!("the stock controller will run this Job despite {}: {why}", names::RUN_LABEL);
        Some(warning.chars().filter(|c| !c.is_control()).take(WARNING_CHARS).collect())
    }
}
