//! Metrics, logs and alerts.

use std::{fs::File, process::Command};

use anyhow::Result;
use jobwright_tests::{
    api::{condition, meta},
    credentials::JOBWRIGHT,
    process::Scratch,
    programs::checkout,
    receiver::Receiver,
    wait::eventually,
};
use jobwright_wit::names;
use serde_json::{Value, json};

use crate::{
    rig::{self, assert_says, expect, fetch, outcome, shared},
    workload::{self, cronjob, job},
};

pub const ALERTS: &str = "deploy/chart/files/alerts.yaml";

#[test]
fn the_alerts_fire_when_they_should() -> Result<()> {
    let promtool = |arguments: [&str; 3]| expect(0, Command::new("promtool").args(arguments).current_dir(checkout()));
    assert_says(&promtool(["check", "rules", ALERTS])?, &["SUCCESS"]);
    assert_says(&promtool(["test", "rules", "tests/tests/operate/alerts.yaml"])?, &["SUCCESS"]);
    Ok(())
}

#[test]
fn the_metrics_count_what_happened_and_the_log_is_json() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("metrics").await?;
        let receiver = Receiver::start("[{name: all, format: json}]")?;
        let [routes, addresses] = receiver.flags();
        let flags = ["--mode=replace", "--log-format=json", "--survey-interval=1s", &routes, &addresses];
        let controller = rig::start(plane, &plane.kubeconfig(JOBWRIGHT)?, &api, &flags).await?;
        assert_eq!(fetch(&controller, "/readyz")?, (200, "ok\n".into()));
        assert_eq!(fetch(&controller, "/other")?.0, 404);

        let mut indexed = job("indexed", 3, 2);
        indexed["spec"]["completionMode"] = "Indexed".into();
        workload::run(&api, &indexed).await?;
        api.patch("jobs", "indexed", &json!({"spec": {"ttlSecondsAfterFinished": 0}})).await?;

        // Its first run holds up the following slots, and then fails.
        let mut backup = cronjob("backup", "@every 2s");
        (backup["metadata"]["annotations"], backup["spec"]["suspend"]) = (json!({}), false.into());
        api.wait_for_history(&api.create(&backup).await?, "skipped").await?;
        let backup = api.wait_for("cronjobs", "backup", |it| it["status"]["active"].is_array()).await?;
        api.patch("cronjobs", "backup", &json!({"spec": {"schedule": "0 0 1 1 *"}})).await?;
        workload::see_through(
            &api,
            backup["status"]["active"][0]["name"].as_str().unwrap_or_default(),
            "Failed",
            "Failed",
        )
        .await?;

        let mut foreign = job("foreign", 1, 1);
        foreign["spec"]["managedBy"] = "example.com/other".into();
        api.create(&foreign).await?;
        let mut refused = job("refused", 1, 1);
        refused["spec"]["template"]["spec"]["priorityClassName"] = "missing".into();
        api.create(&refused).await?;
        let refused = api.wait_for("jobs", "refused", |job| condition(job, names::STALLED).is_some()).await?;

        let labels = format!(r#"{{namespace="{}",cronjob="backup"}}"#, meta(&refused, "namespace"));
        let expected = [
            "jobwright_leader 1",
            r#"job_controller_jobs_finished_total{completion_mode="Indexed",reason="CompletionsReached",result="succeeded"} 1"#,
            r#"job_controller_jobs_finished_total{completion_mode="NonIndexed",reason="BackoffLimitExceeded",result="failed"} 1"#,
            r#"job_controller_job_pods_finished_total{completion_mode="Indexed",result="succeeded"} 3"#,
            r#"job_controller_job_pods_finished_total{completion_mode="NonIndexed",result="failed"} 1"#,
            r#"job_controller_job_finished_indexes_total{backoffLimit="global",status="succeeded"} 3"#,
            r#"job_controller_job_pods_creation_total{reason="new",status="succeeded"} 4"#,
            r#"job_controller_job_syncs_total{completion_mode="Indexed",result="success",action="pods_created"}"#,
            r#"job_controller_terminated_pods_tracking_finalizer_total{event="add"} 4"#,
            r#"job_controller_terminated_pods_tracking_finalizer_total{event="delete"} 4"#,
            r#"job_controller_jobs_by_external_controller_total{controller_name="example.com/other"} 1"#,
            "cronjob_controller_job_creation_skew_duration_seconds_count 1",
            "ttl_after_finished_controller_job_deletion_duration_seconds_count 1",
            r#"job_name="refused",reason="PodCreationRefused"} 1"#,
            r#"rest_client_requests_total{code="403",method="POST"}"#,
            &format!("jobwright_cronjob_failure_streak{labels} 1"),
            &format!("jobwright_cronjob_next_run_timestamp_seconds{labels} "),
            &format!("jobwright_cronjob_last_lost_slot_timestamp_seconds{labels} "),
        ];
        // An alert on a metric that does not exist would never fire.
        let alerts = std::fs::read_to_string(checkout().join(ALERTS))?;
        let words = alerts.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let expected = [&expected[..], &Vec::from_iter(words.filter(|word| word.starts_with("jobwright_")))].concat();
        let mut page = String::new();
        let complete = eventually("the metrics", async || {
            page = fetch(&controller, "/metrics")?.1;
            Ok(expected.iter().all(|line| page.contains(line)).then_some(()))
        })
        .await;
        assert_says(&page, &expected);
        complete?;

        // Exit code 1 is for what cannot be parsed. Its advice on style is for an older format.
        let scratch = Scratch::new()?;
        let input = File::open(scratch.write("metrics", &page)?)?;
        let (code, complaints) = outcome(Command::new("promtool").args(["check", "metrics"]).stdin(input))?;
        assert_ne!(code, 1, "{complaints}");

        for line in controller.output().lines() {
            let entry: Value = serde_json::from_str(line)?;
            assert!(["timestamp", "level", "message"].iter().all(|field| entry[field].is_string()), "{line}");
        }
        Ok(())
    })
}

#[test]
fn each_pod_that_matches_a_failure_rule_is_counted_once() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("rules").await?;
        let controller = rig::start(plane, &plane.kubeconfig(JOBWRIGHT)?, &api, &[]).await?;
        let rule = |action, code| json!({"action": action, "onExitCodes": {"operator": "In", "values": [code]}});
        let mut work = job("work", 9, 9);
        work["spec"]["backoffLimit"] = 99.into();
        work["spec"]["podFailurePolicy"] = json!({"rules": [rule("Ignore", 1), rule("Count", 2), rule("FailJob", 3)]});
        api.create(&work).await?;

        // No rule is about exit code 4. The last pod fails the Job, and the two that are left are stopped.
        let pods = api.wait_for_list("pods", |pods| pods.len() == 9).await?;
        for (pod, code) in pods.iter().zip([1, 1, 1, 2, 2, 4, 3]) {
            let state = json!({"terminated": {"exitCode": code}});
            let container = json!({"name": "main", "image": "work", "imageID": "", "state": state});
            let status = json!({"status": {"phase": "Failed", "containerStatuses": [container]}});
            api.patch("pods", &format!("{}/status", meta(pod, "name")), &status).await?;
        }
        workload::see_through(&api, "work", "Failed", "Failed").await?;
        api.wait_for_list("pods", |pods| !pods.iter().any(workload::is_tracked)).await?;

        let name = "job_controller_pod_failures_handled_by_failure_policy_total";
        let expected = [("Count", 2), ("FailJob", 1), ("Ignore", 3)];
        let expected = expected.map(|(action, pods)| format!(r#"{name}{{action="{action}"}} {pods}"#));
        let mut series = Vec::new();
        let counted = eventually("the counts", async || {
            let page = fetch(&controller, "/metrics")?.1;
            series = page.lines().filter(|line| line.starts_with(name)).map(String::from).collect();
            series.sort();
            Ok((series == expected).then_some(()))
        })
        .await;
        assert_eq!(series, expected);
        counted
    })
}
