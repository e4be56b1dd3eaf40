//! A Job's bar, and its count of terminating pods.

use jobwright_scenario::json::{SECOND, condition, ending, is_skipped, read_time, text};
use jobwright_sim::server::Object;
use jobwright_wit::{Instant, names};
use serde_json::Value;

use super::bar::{Bar, MarkKind, Span, State};
use crate::recording::ObjectHistory;

pub const STATES: [(&str, State, &str); 4] = [
    ("Suspended", State::Suspended, "suspended"),
    ("FailureTarget", State::Ending, "failing, once its pods end"),
    ("SuccessCriteriaMet", State::Ending, "completing, once its pods end"),
    (names::STALLED, State::Blocked, "stalled"),
];

pub fn bar(job: &ObjectHistory, end: Instant) -> Bar {
    let mut bar = Bar::trace(job, end, state);
    let last = job.last();
    mark_deadline(&mut bar, &last.value);
    match (ending(&last.value), job.removed) {
        (Some(ending), _) => mark_ending(&mut bar, ending),
        (None, Some(removed)) if is_skipped(&last.value) => bar.mark(removed, MarkKind::Gone, "skipped, and deleted"),
        (None, Some(removed)) => bar.mark(removed, MarkKind::Gone, "deleted before it finished"),
        (None, None) => {}
    }
    bar
}

pub fn mark_deadline(bar: &mut Bar, job: &Value) {
    let deadline = read_time(&job["status"]["startTime"]).zip(job["spec"]["activeDeadlineSeconds"].as_i64());
    let deadline = deadline.map(|(start, seconds)| start.saturating_add(seconds.saturating_mul(SECOND)));
    if let Some(deadline) = deadline.filter(|deadline| *deadline <= bar.to && job["spec"]["suspend"] != true) {
        bar.mark(deadline, MarkKind::Deadline, "activeDeadlineSeconds is up");
    }
}

pub fn mark_ending(bar: &mut Bar, ending: &Value) {
    match text(&ending["type"]) {
        "Complete" => bar.mark(bar.to, MarkKind::Succeeded, "complete"),
        _ => bar.mark(bar.to, MarkKind::Failed, format!("failed: {}", text(&ending["reason"]))),
    }
}

fn state(job: &Object) -> Option<(State, String)> {
    let by_condition = STATES.iter().find_map(|(kind, state, words)| {
        Some((*state, format!("{words}: {}", text(&condition(&job.value, kind)?["reason"]))))
    });
    let waiting = || Some((State::Waiting, text(&condition(&job.value, names::WAITING)?["message"]).into()));
    let otherwise = match job.status()["startTime"].is_null() {
        true => (State::Pending, "not started yet".into()),
        false => (State::Running, "running".into()),
    };
    ending(&job.value).is_none().then(|| by_condition.or_else(waiting).unwrap_or(otherwise))
}

/// One bar for each interval in which `status.terminating` held some number above zero.
pub fn terminating(job: &ObjectHistory, end: Instant) -> Vec<Bar> {
    let mut counts: Vec<_> =
        job.versions.iter().map(|(at, job)| (*at, job.status()["terminating"].as_i64().unwrap_or(0))).collect();
    counts.dedup_by_key(|(_, count)| *count);
    let ends = counts.iter().skip(1).map(|(at, _)| *at).chain([job.removed.unwrap_or(end)]);
    let intervals = counts.iter().zip(ends).filter(|((_, count), _)| *count > 0);
    let bars = intervals.map(|(&(from, count), to)| {
        let span = Span { from, to, state: State::Ending, text: format!("on {}", job.first.key.name) };
        Bar { name: format!("status.terminating: {count}"), from, to, spans: vec![span], ..Bar::default() }
    });
    bars.collect()
}
