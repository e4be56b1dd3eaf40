//! The fault simulation, and the proof that its checks can fail.
//!
//! `cargo xtask soak --first N --count 1` replays a seed, with its timeline.

use jobwright_driver::{Call, Core, CoreError, ObjectRef, Reply};
use jobwright_sim::{Native, NoSwap, faults};
use jobwright_wit::group::Occupancy;
use jobwright_wit::{Action, Decision, Duty, ExplainInput, Stage, names};
use serde_json::Value;

/// Makes a decision, given a sound way to.
type Bug = fn(Call, &mut dyn FnMut(&Call) -> Decision) -> Decision;

const SOUND: Bug = |call, decide| decide(&call);

struct Planted(Native<jobwright_guest::Core>, Bug);

impl Core for Planted {
    fn decide(&mut self, object: &ObjectRef, call: &Call) -> Result<Decision, CoreError> {
        let mut error = None;
        let decision = self.1(call.clone(), &mut |call| {
            self.0.decide(object, call).map_err(|cause| error = Some(cause)).unwrap_or(Decision::Ask(Vec::new()))
        });
        error.map_or(Ok(decision), Err)
    }

    fn explain(&mut self, input: &ExplainInput) -> Result<String, CoreError> {
        self.0.explain(input)
    }
}

fn trial(seed: u64, bug: Bug, tamper: Option<fn(&mut Reply)>) -> Result<u64, String> {
    faults::trial(seed, &mut NoSwap::new(Planted(Native::default(), bug)), tamper)
        .map_err(|violation| format!("seed {seed}: {}", violation.what))
}

fn survives(seeds: impl Iterator<Item = u64>) {
    assert_eq!(seeds.filter_map(|seed| trial(seed, SOUND, None).err()).take(5).collect::<Vec<_>>(), [""; 0]);
}

fn is_caught_by(seeds: impl Iterator<Item = u64>, bug: Bug, tamper: Option<fn(&mut Reply)>, as_what: &str) {
    let mut violations = seeds.filter_map(|seed| trial(seed, bug, tamper).err());
    assert!(violations.any(|what| what.contains(as_what)), "no seed says: {as_what}");
}

fn is_caught(bug: Bug, tamper: Option<fn(&mut Reply)>, as_what: &str) {
    is_caught_by(0..300, bug, tamper, as_what);
}

/// The seeds in which stock schedules a CronJob whose Jobs are ours.
fn gated_seeds() -> impl Iterator<Item = u64> {
    (0..).filter(|seed| {
        let scenario: Value = faults::scenario(*seed).parse().unwrap_or_default();
        scenario["mode"] == "opt-in" && scenario["cronJobs"]["cron"]["options"].is_object()
    })
}

fn is_caught_at_the_gate(bug: Bug, as_what: &str) {
    is_caught_by(gated_seeds().take(400), bug, None, as_what);
}

/// The seeds in which Jobs queue for a group.
fn grouped_seeds() -> impl Iterator<Item = u64> {
    (0..).filter(|seed| faults::scenario(*seed).contains(r#""group":"#))
}

fn is_caught_in_a_group(bug: Bug, tamper: Option<fn(&mut Reply)>, as_what: &str) {
    is_caught_by(grouped_seeds().take(50), bug, tamper, as_what);
}

fn with_stages(mut decision: Decision, change: impl FnOnce(&mut Vec<Stage>)) -> Decision {
    if let Decision::Plan(plan) = &mut decision {
        change(&mut plan.stages);
    }
    decision
}

#[test]
fn the_first_seeds_break_no_promise() {
    survives(0..500);
}

#[test]
fn the_next_seeds_break_no_promise() {
    survives(500..1_000);
}

#[test]
fn the_gate_breaks_no_promise() {
    survives(gated_seeds().skip_while(|seed| *seed < 1_000).take(400));
}

/// Stock loses its status write, prunes the Job as it ends, and makes it again before that end is on record.
#[test]
fn a_slot_whose_job_stock_makes_again_runs_once() {
    survives([18_629].into_iter());
}

#[test]
fn groups_break_no_promise() {
    survives(grouped_seeds().skip_while(|seed| *seed < 1_000).take(200));
}

/// Few seeds have a dead leader's write land just so, and the search begins at one that does.
#[test]
fn a_core_that_takes_a_place_without_a_claim_is_caught() {
    let bug: Bug = |mut call, decide| {
        let has_room = |json: &str| serde_json::from_str(json).is_ok_and(|group: Occupancy| group.has_room());
        if let Call::Job(input) = &mut call {
            input.extensions.retain(|entry| entry.key != names::OCCUPANCY || !has_room(&entry.value));
        }
        decide(&call)
    };
    let is_exceeded =
        |seed: &u64| trial(*seed, bug, None).is_err_and(|what| what.contains("its group exceeds the limit"));
    let caught = grouped_seeds().skip_while(|seed| *seed < 3_845).take(2_000).find(is_exceeded);
    assert!(caught.is_some());
    survives(caught.into_iter());
}

/// The guard would stop a core, so the bug is planted in what the driver is told.
#[test]
fn a_driver_that_loses_a_jobs_group_is_caught() {
    let tamper: fn(&mut Reply) = |reply| {
        if let Reply::Done(body) = reply {
            *body = body.replace(r#""jobwright.dev/group":"db""#, r#""jobwright.dev/group":"""#);
        }
    };
    is_caught_in_a_group(SOUND, Some(tamper), "its group exceeds the limit");
}

#[test]
fn a_core_that_knows_no_groups_is_refused() {
    let bug: Bug = |mut call, decide| {
        if let Call::Job(input) = &mut call {
            input.extensions.clear();
        }
        decide(&call)
    };
    is_caught_in_a_group(bug, None, "group has no place for it");
}

/// The seeds in which one CronJob runs after another.
fn following_seeds() -> impl Iterator<Item = u64> {
    (0..).filter(|seed| faults::scenario(*seed).contains(r#""after":"#))
}

#[test]
fn run_after_breaks_no_promise() {
    survives(following_seeds().skip_while(|seed| *seed < 1_000).take(200));
}

#[test]
fn a_core_that_does_not_run_after_its_predecessor_is_caught() {
    let bug: Bug = |mut call, decide| {
        if let Call::Job(jobwright_wit::JobInput { parent: Some(parent), .. }) = &mut call {
            parent.annotations.retain(|entry| entry.key != names::AFTER);
        }
        decide(&call)
    };
    let mut violations = following_seeds().take(50).filter_map(|seed| trial(seed, bug, None).err());
    assert!(violations.any(|what| what.contains("its predecessor has not succeeded")));
}

#[test]
fn a_seed_replays() {
    let run = || (0..20).map(|seed| trial(seed, SOUND, None)).collect::<Vec<_>>();
    assert_eq!(run(), run());
}

#[test]
fn a_core_that_forgets_to_write_terminating_is_caught() {
    let bug: Bug = |call, decide| {
        let Call::Job(input) = &call else { return decide(&call) };
        let stored = &serde_json::from_str::<Value>(&input.job.object).unwrap()["status"];
        let changes_more = |stage: &Stage| {
            let [Action::WriteStatus(write)] = &stage.actions[..] else { return true };
            let mut status: Value = serde_json::from_str(&write.status).unwrap();
            status["terminating"] = stored["terminating"].clone();
            status != *stored || !write.annotations.is_empty()
        };
        with_stages(decide(&call), |stages| stages.retain(changes_more))
    };
    is_caught(bug, None, "says terminating is");
}

#[test]
fn a_core_that_counts_after_the_finalizer_has_gone_is_caught() {
    let bug: Bug = |call, decide| {
        let is_later = |stage: &Stage| !matches!(stage.actions.first(), Some(Action::RemoveFinalizer(_)));
        with_stages(decide(&call), |stages| stages.sort_by_key(is_later))
    };
    is_caught(bug, None, "a pod is lost");
}

#[test]
fn a_core_that_ignores_forbid_is_caught() {
    let bug: Bug = |mut call, decide| {
        if let Call::CronJob(input) = &mut call {
            input.cronjob.object = input.cronjob.object.replace("\"Forbid\"", "\"Allow\"");
        }
        decide(&call)
    };
    is_caught(bug, None, "overlaps despite Forbid");
}

#[test]
fn a_gate_that_ignores_forbid_is_caught() {
    let bug: Bug = |mut call, decide| {
        if let Call::CronJob(input) = &mut call
            && input.context.duty == Duty::Gate
        {
            input.cronjob.object = input.cronjob.object.replace("\"Forbid\"", "\"Allow\"");
        }
        decide(&call)
    };
    is_caught_at_the_gate(bug, "its run overlaps another despite Forbid");
}

#[test]
fn a_gate_that_forgets_a_held_job_is_caught() {
    let bug: Bug = |mut call, decide| {
        if let Call::CronJob(input) = &mut call {
            input.children.retain(|job| job.condition(names::WAITING).is_none_or(|it| it.reason != "Suspended"));
        }
        decide(&call)
    };
    is_caught_at_the_gate(bug, "never finishes");
}

#[test]
fn a_job_that_starts_though_it_was_skipped_is_caught() {
    let bug: Bug = |mut call, decide| {
        if let Call::Job(input) = &mut call {
            input.job.object = input.job.object.replace(names::SKIPPED, names::UNSUPPORTED_FIELD);
        }
        decide(&call)
    };
    is_caught_at_the_gate(bug, "its run was skipped");
}

/// With its version at 1, a reply is old news to the cache. The driver then knows its own writes only from the watch.
#[test]
fn a_driver_that_plans_from_a_stale_view_is_caught() {
    let tamper: fn(&mut Reply) = |reply| {
        if let Reply::Done(body) = reply
            && let Ok(mut object) = serde_json::from_str::<Value>(body)
            && object["kind"] == "Pod"
        {
            object["metadata"]["resourceVersion"] = "1".into();
            *body = object.to_string();
        }
    };
    is_caught(SOUND, Some(tamper), "exceeds the Job's parallelism");
}
