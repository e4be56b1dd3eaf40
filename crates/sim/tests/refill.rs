//! A wide Job fills its free places soon, and still counts its pods many at a time.

use std::sync::Arc;

use jobwright_driver::{Reply, Request, Resource, Verb};
use jobwright_scenario::Scenario;
use jobwright_sim::{Native, NoSwap, Observer, simulate};
use jobwright_wit::Instant;

/// The times of requests after the Job's start, in milliseconds since then.
#[derive(Default)]
struct Requests {
    creations: Vec<i64>,
    status_writes: Vec<i64>,
}

impl Observer for Requests {
    fn served(&mut self, now: Instant, request: &Request, _: &Reply) {
        let at = Some(now - Scenario::default().start()).filter(|at| *at >= 5_000);
        match (request.resource, &request.verb) {
            (Resource::Pods, Verb::Create(_)) => self.creations.extend(at),
            (Resource::Jobs, Verb::PatchStatus(_)) => self.status_writes.extend(at),
            _ => {}
        }
    }
}

#[test]
fn each_free_place_is_filled_during_the_pause_and_costs_no_status_write() {
    // The misspelt option puts a warning at the head of every plan.
    // With 500 pods the pause is a second. Five of them end within it, and the first of those begins it.
    let rules = (0..5).map(|index| format!("{{index: {index}, do: succeed after {}ms}}, ", 10_000 + 80 * index));
    let text = format!(
        "{{scenario: 1, for: 20s, jobs: {{wide: {{options: {{misspelt: x}}, completionMode: Indexed, completions: 600, parallelism: 500}}}},
           pods: [{}{{do: run forever}}], expect: {{job: {{status: {{succeeded: 5, active: 500, ready: 500}}}}}}}}",
        String::from_iter(rules)
    );
    let scenario = Arc::new(Scenario::from_text("refill", &text).unwrap());
    let mut components = NoSwap::new(Native::<jobwright_guest::Core>::default());
    let (report, world) = simulate(scenario, &mut components, Requests::default()).unwrap();
    assert_eq!(report.failure, None);
    let Requests { creations, status_writes } = world.observer.1;
    assert_eq!(Vec::from_iter(creations.iter().map(|at| at - creations[0])), [0, 80, 160, 240, 320]);
    assert!(status_writes.len() <= 3, "{status_writes:?}");
}
