//! Small random workloads, all of whose Jobs come to an end.

use fastrand::Rng;
use serde_json::{Value, json};

pub fn draw(rng: &mut Rng) -> Value {
    let mut scenario = json!({ "scenario": 1, "for": "30d", "jobs": {}, "cronJobs": {} });
    if rng.u8(..3) == 0 {
        scenario["cronJobs"]["cron"] = cronjob(rng);
    } else {
        (0..rng.u8(1..3)).for_each(|number| scenario["jobs"][format!("job-{number}")] = job(rng, 5));
    }
    let mut pods: Vec<_> = (0..rng.u8(..4)).map(|_| json!({ "attempt": rng.u8(1..4), "do": ending(rng) })).collect();
    let stopping = pick(rng, &["stop after 0s", "stop after 8s", "stop with 0 after 3s", "ignore sigterm"]);
    pods.push(json!({ "do": format!("succeed after {}s, {stopping}", rng.u8(..80)) }));
    scenario["pods"] = pods.into();
    scenario
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn ending(rng: &mut Rng) -> String {
    format!("{} after {}s", pick(rng, &["fail", "exit 2", "oom", "succeed"]), rng.u8(..20))
}

fn job(rng: &mut Rng, widest: u8) -> Value {
    let mut spec =
        json!({ "completions": rng.u8(1..=widest), "parallelism": rng.u8(1..4), "backoffLimit": rng.u8(..5) });
    let mut sometimes = |one_in: u8, change: &dyn Fn(&mut Rng) -> Value| {
        if rng.u8(..one_in) == 0 {
            json_patch::merge(&mut spec, &change(rng));
        }
    };
    sometimes(3, &|_| json!({ "podReplacementPolicy": "Failed" }));
    sometimes(4, &|rng| json!({ "activeDeadlineSeconds": rng.u8(5..120) }));
    sometimes(6, &|rng| json!({ "ttlSecondsAfterFinished": rng.u8(..30) }));
    sometimes(3, &|_| json!({ "managedBy": jobwright_wit::names::MANAGED_BY }));
    sometimes(2, &|_| json!({ "options": { "retry-delay": "1s..8s" } }));
    sometimes(6, &|_| json!({ "options": { "keep-logs": 10 } }));
    sometimes(8, &|_| json!({ "options": { "terminating-timeout": "5s", "pending-timeout": "5s" } }));
    let rule = |action| json!({ "rules": [{ "action": action, "onExitCodes": { "operator": "In", "values": [2] } }] });
    let shape = match rng.u8(..10) {
        0 | 1 => json!({ "completionMode": "Indexed" }),
        2 => json!({ "completionMode": "Indexed", "backoffLimitPerIndex": rng.u8(..3), "backoffLimit": null }),
        3 => json!({ "completionMode": "Indexed", "successPolicy": { "rules": [{ "succeededCount": 1 }] } }),
        4 => json!({ "podReplacementPolicy": "Failed", "podFailurePolicy": rule(pick(rng, &["Ignore", "FailJob"])) }),
        5 => json!({ "template": { "spec": { "restartPolicy": "OnFailure" } } }),
        6 => json!({ "completions": null }),
        _ => json!({}),
    };
    json_patch::merge(&mut spec, &shape);
    spec
}

fn cronjob(rng: &mut Rng) -> Value {
    let mut template = job(rng, 1);
    let mut options = template.as_object_mut().and_then(|spec| spec.remove("options")).unwrap_or_else(|| json!({}));
    for (option, value) in [("catch-up", "3"), ("jitter", "20s"), ("retroactive", "false")] {
        if rng.u8(..5) == 0 {
            options[option] = value.into();
        }
    }
    json!({
        "schedule": "* * * * *",
        "concurrencyPolicy": pick(rng, &["Allow", "Forbid", "Forbid", "Replace"]),
        "startingDeadlineSeconds": rng.bool().then(|| rng.u8(5..100)),
        "successfulJobsHistoryLimit": rng.u8(..2),
        "failedJobsHistoryLimit": rng.u8(..2),
        "options": options,
        "jobTemplate": { "spec": template },
    })
}
