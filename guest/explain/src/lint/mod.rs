//! The answer to `jobwright lint`: what is wrong or risky in manifests, before there is any run to explain.
//!
//! What the API server would refuse is not the core's to say, except of a schedule.

mod case;
mod controller;
mod deadlines;
mod finding;
mod manifests;
mod misplaced;
mod options;
mod plugins;
mod predecessors;
#[cfg(test)]
mod scene;
mod schedule;
mod sidecar;
mod spelling;
mod ttl;
mod waiver;

use jobwright_wit::ExplainInput;
use jobwright_wit::lint::{LintQuery, LintReport};
use jobwright_wit::report::VERSION;

use self::case::Case;
use self::finding::Finding;
use self::manifests::Manifests;

const CHECKS: [fn(&Case) -> Vec<Finding>; 10] = [
    schedule::check,
    controller::check,
    options::check,
    misplaced::check,
    predecessors::check,
    deadlines::check,
    sidecar::check,
    ttl::check,
    plugins::check,
    waiver::check,
];

pub fn answer(query: &LintQuery, input: &ExplainInput) -> LintReport {
    let manifests = Manifests::read(query, input);
    let mut findings = Vec::new();
    for (position, json) in input.objects.iter().enumerate() {
        if let Some(case) = Case::read(&manifests, position, json) {
            findings.extend(CHECKS.iter().flat_map(|check| check(&case)).map(|finding| finding.of(position)));
        }
    }
    LintReport { version: VERSION, findings }
}
