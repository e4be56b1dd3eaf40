//! `deadline-exceeded`: the Job ran out of time. What matters is what it spent the time on.

use super::other_failure::{looks_alive, run_again};
use super::pod_refused::latest_refusal;
use crate::explain::diagnosis::{Diagnosis, advice};
use crate::explain::job::Case;
use crate::text::refusal;
use crate::time::{SECOND, span};

pub fn check(case: &Case) -> Option<Diagnosis> {
    case.failed_for("DeadlineExceeded")?;
    let (clock, job) = (&case.clock, case.job);
    let limit = job.spec.active_deadline_seconds.map(|seconds| format!(" of {}", span(seconds.saturating_mul(SECOND))));
    let ran_out = format!("its deadline{} ran out", limit.unwrap_or_default());
    let last = case.attempts.iter().rfind(|attempt| attempt.pod.phase != "Succeeded");
    let trouble = last.and_then(|attempt| attempt.trouble());
    let refused = latest_refusal(case);
    let in_time =
        case.attempts.iter().filter(|it| it.pod.phase == "Succeeded" && it.ended() <= case.deadline()).count();
    let was_done = in_time >= job.spec.completions.unwrap_or(1) as usize;

    let clause = match &trouble {
        _ if was_done => format!("{ran_out} before the controller saw that the work was done"),
        _ if refused.is_some() => format!("its pods were refused until {ran_out}"),
        Some(trouble) if trouble.unfinished => format!("{} when {ran_out}", trouble.clause),
        Some(trouble) if trouble.proven => format!("{} and {ran_out}", trouble.clause),
        Some(trouble) => format!("{ran_out}, probably as {}", trouble.clause),
        None => ran_out,
    };
    let is_a_mystery = trouble.is_none() && refused.is_none() && !was_done;
    let sidecar = job.spec.pod().init_containers.iter().find(|container| container.restart_policy == "Always");
    let mystery = is_a_mystery.then(|| {
        let suspect = sidecar.map(|it| format!(" If sidecar {} did not start, the work never began.", it.name));
        format!("Nothing that is left says what the time went on.{}", suspect.unwrap_or_default())
    });
    let was_slow = was_done || is_a_mystery || trouble.as_ref().is_some_and(|trouble| trouble.unfinished);
    let longer =
        advice("If the work needs longer, raise activeDeadlineSeconds. Time spent pending or retrying counts too");
    Some(
        Diagnosis::problem("deadline-exceeded", clause)
            .proven_if(trouble.as_ref().is_none_or(|trouble| trouble.proven))
            .evidence(looks_alive(case))
            .evidence(refused.map(|event| format!("The refusal: {}", refusal(&event.message))))
            .evidence(last.into_iter().flat_map(|attempt| attempt.account(clock)))
            .evidence(was_done.then(|| "Enough pods had succeeded in time, so the work need not be repeated.".into()))
            .evidence(mystery)
            .fixes(case.logs())
            .fixes(was_slow.then_some(longer))
            .fixes(run_again(case).filter(|_| !was_done)),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::explain::scene::{Scene, exited, failed, merged};

    fn scene() -> Scene {
        Scene::job(merged(failed("DeadlineExceeded"), json!({"spec": {"activeDeadlineSeconds": 240}})))
    }

    #[test]
    fn a_cause_that_only_events_tell_of_is_likely() {
        scene().check("deadline-exceeded", "Problem, Proven: Its deadline of 4m ran out.");
        scene()
            .event("Pod", "work-b2c4d", "Unhealthy", "Startup probe failed: refused", 400)
            .but(json!({"involvedObject": {"fieldPath": "spec.initContainers{proxy}"}}))
            .check(
                "deadline-exceeded",
                "Problem, Likely: Its deadline of 4m ran out, probably as sidecar proxy never started.",
            );
    }

    #[test]
    fn work_that_was_done_in_time_is_said_to_be() {
        scene().pod("work-a", exited(0, 365)).check(
            "deadline-exceeded",
            "Problem, Proven: Its deadline of 4m ran out before the controller saw that the work was done.",
        );
    }
}
