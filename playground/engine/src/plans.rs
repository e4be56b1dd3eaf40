//! The core's plans, in words.

use jobwright_driver::ObjectRef;
use jobwright_wit::{Action, Instant, Plan, PodDeletion, PodStop, Shelf};
use serde::Serialize;

use crate::recording::Recording;

const MOST_PLANS: usize = 20;
const MOST_ACTIONS: usize = 8;

/// A plan that does something, or why the core gave none.
pub struct Planned {
    pub at: Instant,
    pub object: ObjectRef,
    pub plan: Result<Plan, String>,
}

/// The plans of one instant.
#[derive(Serialize)]
pub struct Decisions {
    at: Instant,
    plans: Vec<Described>,
    omitted: usize,
}

#[derive(Default, Serialize)]
struct Described {
    object: String,
    stages: Vec<Vec<Deed>>,
    wake: Option<Instant>,
    error: Option<String>,
}

#[derive(Serialize)]
struct Deed {
    /// As the contract names it.
    action: &'static str,
    text: String,
    /// JSON.
    status: Option<String>,
}

/// What the core decided the last time that it had anything to do.
pub fn latest(plans: &[Planned], recording: &Recording, at: Instant) -> Option<Decisions> {
    let past = &plans[..plans.partition_point(|planned| planned.at <= at)];
    let at = past.last()?.at;
    let latest = &past[past.partition_point(|planned| planned.at < at)..];
    let plans = latest.iter().take(MOST_PLANS).map(|planned| describe(planned, recording)).collect();
    Some(Decisions { at, plans, omitted: latest.len().saturating_sub(MOST_PLANS) })
}

fn describe(Planned { object, plan, .. }: &Planned, recording: &Recording) -> Described {
    let object = format!("{}/{}", object.kind.as_str().to_lowercase(), object.name);
    let plan = match plan {
        Ok(plan) => plan,
        Err(why) => return Described { object, error: Some(why.clone()), ..Described::default() },
    };
    let stages = plan.stages.iter().map(|stage| {
        let mut deeds: Vec<_> = stage.actions.iter().take(MOST_ACTIONS).map(|it| deed(it, recording)).collect();
        if let Some(rest @ [next, ..]) = stage.actions.get(MOST_ACTIONS..) {
            deeds.push(Deed { action: next.name(), text: format!("and {} more", rest.len()), status: None });
        }
        deeds
    });
    Described { object, stages: stages.collect(), wake: plan.wake, error: None }
}

fn deed(action: &Action, recording: &Recording) -> Deed {
    let name = |uid: &String| recording.life(uid).map_or(uid, |life| &life.first.key.name).clone();
    let text = match action {
        Action::WriteStatus(write) => {
            let records: Vec<_> = write.annotations.iter().map(|change| change.key.as_str()).collect();
            if records.is_empty() { String::new() } else { format!("with {}", records.join(", ")) }
        }
        Action::CreatePod(pod) => pod.index.map(|index| format!("for index {index}")).unwrap_or_default(),
        Action::DeletePod(PodDeletion { uid, force: true }) => format!("{}, by force", name(uid)),
        Action::AdoptPod(uid)
        | Action::DisownPod(uid)
        | Action::RemoveFinalizer(uid)
        | Action::DeleteJob(uid)
        | Action::DeletePod(PodDeletion { uid, .. })
        | Action::StopPod(PodStop { uid, .. }) => name(uid),
        Action::CreateJob(job) => job.name.clone(),
        Action::SaveLogs(save) => format!("the last {} lines of {}", save.lines, name(&save.uid)),
        Action::ShelveLogs(Shelf::FirstFailure) => "as the first failure".into(),
        Action::ShelveLogs(Shelf::LatestFailure) => "as the latest failure".into(),
        Action::Emit(event) => format!("{}: {}", event.reason, event.message),
    };
    let status = if let Action::WriteStatus(write) = action { Some(write.status.clone()) } else { None };
    Deed { action: action.name(), text, status }
}
