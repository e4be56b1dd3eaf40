//! When the watch covers only pods with a Job's label, and when all of them.

use std::sync::Arc;

use jobwright_driver::Notice;
use jobwright_scenario::{Error, Scenario};
use jobwright_sim::{Native, NoSwap, Observer, simulate};
use jobwright_wit::Instant;

/// Each change of the watch, with the minute in which it came.
#[derive(Default)]
struct Changes(Vec<String>);

impl Observer for Changes {
    fn noticed(&mut self, now: Instant, notice: &Notice) {
        let minute = (now - Scenario::default().start()) / 60_000;
        self.0.extend(match notice {
            Notice::PodWatchNarrowed => Some(format!("{minute}: narrow")),
            Notice::PodWatchWidened { cause: None } => Some(format!("{minute}: wide for a list")),
            Notice::PodWatchWidened { cause: Some(cause) } => {
                Some(format!("{minute}: wide for a {}", cause.kind.as_str()))
            }
            Notice::PodWatchStaysWide { cause } => Some(format!("{minute}: still wide for a {}", cause.kind.as_str())),
            _ => None,
        });
    }
}

/// Something changes each minute beside the steps, as in any cluster.
fn changes(steps: &str) -> Result<Vec<String>, Error> {
    changes_in("mode: opt-in, for: 30m", steps)
}

fn changes_in(setting: &str, steps: &str) -> Result<Vec<String>, Error> {
    let tick = "{schedule: '* * * * *', suspend: true, options: {scheduler: jobwright}, jobTemplate: {spec: {managedBy: jobwright.dev/controller}}}";
    let text = format!("{{scenario: 1, {setting}, cronJobs: {{tick: {tick}}}, {steps}}}");
    let scenario = Arc::new(Scenario::from_text("pod watch", &text)?);
    let mut components = NoSwap::new(Native::<jobwright_guest::Core>::default());
    let (report, world) = simulate(scenario, &mut components, Changes::default())?;
    assert_eq!(report.failure, None);
    let (_, Changes(changes)) = world.observer;
    Ok(changes)
}

const RUNNING: &str = "jobs: {work: {managedBy: jobwright.dev/controller, parallelism: 3, completions: 3}}, pods: [{job: work, do: 'run forever, stop after 5s'}]";
const UNLABEL: &str = "edit: {pod/work attempt=1: {metadata: {labels: {batch.kubernetes.io/controller-uid: null}}}}";
const RELEASED: &str = "expect: {pod/work attempt=1: {metadata: {ownerReferences: null}, tracked: false}}";

#[test]
fn pods_that_end_or_are_deleted_in_any_way_leave_it_narrow() {
    let deletions = [
        "delete: pod/work",
        "delete: pod/work, grace: 0s",
        "evict: pod/work",
        "removeNode: pod/work",
        "delete: job/work",
    ];
    for deletion in deletions {
        assert_eq!(
            changes(&format!("{RUNNING}, steps: [{{at: 90s, {deletion}}}]")).unwrap(),
            ["0: narrow"],
            "{deletion}"
        );
    }
}

#[test]
fn a_pod_that_loses_its_label_widens_it_for_ten_minutes_and_is_released() {
    // The second has been told to stop. Nothing else would take its finalizer off.
    for before in ["{at: 90s}", "{at: 90s, delete: pod/work attempt=1}"] {
        let changes = changes(&format!("{RUNNING}, steps: [{before}, {{after: 1s, {UNLABEL}}}], {RELEASED}")).unwrap();
        assert_eq!(changes, ["0: narrow", "1: wide for a Pod", "12: narrow"], "{before}");
    }
}

#[test]
fn a_job_with_its_own_selector_keeps_it_wide_and_first_adopts_the_pod_that_came_unseen() {
    let steps = "
        pods: [{job: early, do: run forever}],
        steps: [
          {at: 30s, apply: {apiVersion: v1, kind: Pod, metadata: {name: early, labels: {app: shop}},
                            spec: {restartPolicy: Never, containers: [{name: main, image: main}]}}},
          {at: 90s, jobs: {work: {managedBy: jobwright.dev/controller, manualSelector: true, selector: {matchLabels: {app: shop}},
                                  template: {metadata: {labels: {app: shop}}}}}},
          {at: 14m, expect: {job/work: {status: {ready: 1}, events: {SuccessfulCreate: false}}}},
          {delete: job/work}]";
    assert_eq!(changes(steps).unwrap(), ["0: narrow", "1: wide for a Job", "12: still wide for a Job", "22: narrow"]);
}

#[test]
fn a_copy_of_a_pod_that_never_had_the_label_is_released_within_the_hour_and_at_once_in_replace_mode() {
    let steps = |within| {
        format!("{RUNNING}, steps: [
        {{at: 90s, apply: {{apiVersion: v1, kind: Pod, spec: {{restartPolicy: Never, containers: [{{name: main, image: main}}]}},
          metadata: {{name: copy, finalizers: [batch.kubernetes.io/job-tracking],
                      ownerReferences: [{{apiVersion: batch/v1, kind: Job, name: work, uid: $(uid job/work), controller: true}}]}}}}}},
        {{within: {within}, expect: {{pod/copy: {{tracked: false}}}}}}]")
    };
    let changes = changes_in("mode: opt-in, for: 80m", &steps("1h")).unwrap();
    assert_eq!(changes, ["0: narrow", "60: wide for a list", "60: still wide for a Pod", "70: narrow"]);
    assert_eq!(changes_in("mode: replace, for: 5m", &steps("1s")).unwrap(), [""; 0]);
}
