//! The whole status that a CronJob should have.

use jobwright_wit::{Action, Child, Mode};
use serde_json::json;

use super::history;
use super::view::View;
use crate::api::cronjob::{Reference, Status};
use crate::api::job::COMPLETE;
use crate::plan::{Error, fresh_job, note, warn_once};
use crate::time::Time;

/// Also gives the events to emit once it is stored.
pub fn desired(view: &View) -> Result<(Status, Vec<Action>), Error> {
    let mut status = view.cronjob.status.clone();
    let mut events = Vec::new();
    // Beside the stock controller, which goes on tidying a suspended CronJob's status, we only add to it.
    let alone = view.input.context.mode == Mode::Replace;
    if alone {
        status.active.clear();
        for active in &view.cronjob.status.active {
            if stays_active(view, active, &mut events)? {
                status.active.push(active.clone());
            }
        }
        let succeeded = view.all_children().filter(|child| child.condition(COMPLETE).is_some());
        let latest = succeeded.filter_map(|child| child.completed).max().map(Time::of);
        status.last_successful_time = status.last_successful_time.max(latest);
    }
    for child in view.unfinished() {
        if status.active.iter().any(|active| active.uid == child.uid) {
            continue;
        }
        if view.slot_of(child).is_some() {
            status.active.push(reference(view, child));
        } else if alone && !(child.manual && view.options.manual_runs_block) {
            events.push(warn_once("UnexpectedJob", format!("Job {} was not started by the schedule", child.name)));
        }
    }
    status.last_schedule_time = view.last_started.map(Time::of);
    Ok((status, events))
}

fn stays_active(view: &View, active: &Reference, events: &mut Vec<Action>) -> Result<bool, Error> {
    let is_it = |child: &&Child| child.uid == active.uid;
    if let Some(child) = view.input.children.iter().find(is_it) {
        if let Some(ending) = child.ending().filter(|_| !history::expired(view).any(|old| is_it(&old))) {
            events.push(note("SawCompletedJob", format!("Job {} has finished: {}", child.name, ending.kind)));
        }
        return Ok(child.ending().is_none());
    }
    let departed = view.input.departed.iter().find(is_it);
    let exists = departed.is_none()
        && fresh_job(&view.input.context, &active.name)?.is_some_and(|job| {
            job.metadata.uid == active.uid && job.metadata.is_controlled_by(&view.cronjob.metadata.uid)
        });
    // One that made way for a later run is not missing.
    let replaced = view.cronjob.spec.concurrency_policy == crate::api::cronjob::Concurrency::Replace
        && departed.is_some()
        && view.last_started > view.cronjob.status.last_schedule_time.map(Time::instant);
    if !exists && !replaced {
        events.push(note("MissingJob", format!("Active Job {} has gone", active.name)));
    }
    Ok(exists)
}

fn reference(view: &View, child: &Child) -> Reference {
    let namespace = &view.cronjob.metadata.namespace;
    let rest = [
        ("apiVersion", json!("batch/v1")),
        ("kind", json!("Job")),
        ("namespace", json!(namespace)),
        ("resourceVersion", json!(child.resource_version)),
    ];
    let rest = rest.into_iter().map(|(key, value)| (key.into(), value)).collect();
    Reference { name: child.name.clone(), uid: child.uid.clone(), rest }
}
