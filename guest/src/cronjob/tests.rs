//! What the scenarios cannot show: the exact plan for one snapshot.

use jobwright_wit::{Action, Child, Context, CronjobInput, Duty, Mode, Subject};
use serde_json::{Value, json};

use crate::time::MINUTE;

/// Midnight, as 2025 began.
const SLOT: i64 = 1_735_689_600_000;

fn running() -> Child {
    Child {
        name: format!("c-{}", SLOT / MINUTE),
        uid: "running".into(),
        resource_version: "1".into(),
        created: SLOT,
        deleting: false,
        scheduled_for: Some(SLOT),
        manual: false,
        managed_by: None,
        suspended: false,
        started: Some(SLOT),
        completed: None,
        active: 1,
        terminating: 0,
        conditions: vec![],
        failures: None,
        extensions: vec![],
    }
}

/// The requests at the next slot, in order.
fn replacing(status: &Value) -> Vec<&'static str> {
    let metadata = json!({"name": "c", "uid": "u", "creationTimestamp": "2024-12-31T23:59:30Z"});
    let spec = json!({"schedule": "* * * * *", "concurrencyPolicy": "Replace"});
    let object = json!({"metadata": metadata, "spec": spec, "status": status}).to_string();
    let input = CronjobInput {
        context: Context::new(SLOT + MINUTE, Mode::Replace, Duty::Run),
        cronjob: Subject { object, record_room: 99_999, extensions: vec![] },
        children: vec![running()],
        departed: vec![],
        extensions: vec![],
    };
    let actions = super::plan(&input).unwrap().stages.into_iter().flat_map(|stage| stage.actions);
    actions.filter(|action| !matches!(action, Action::Emit(_))).map(|action| action.name()).collect()
}

/// With the Job gone and no word of it in the status, a clock that went back would start its slot again.
#[test]
fn a_job_is_replaced_only_once_the_status_covers_its_slot() {
    assert_eq!(replacing(&json!({})), ["write-status", "delete-job", "create-job"]);
    assert_eq!(replacing(&json!({"lastScheduleTime": "2025-01-01T00:00:00Z"})), ["delete-job", "create-job"]);
}
