//! Metrics, logs and alerts.

use std::{fs::File, process::Command};

use anyhow::Result;
use jobwright_tests::{
    api::{condition, meta},
    credentials::JOBWRIGHT,
    process::Scratch,
    programs::checkout,
    wait::eventually,
};
use jobwright_wit::names;
use serde_json::{Value, json};

use crate::{
    rig::{self, assert_says, expect, fetch, outcome, shared},
    workload::{self, cronjob, job},
};

const ALERTS: &str = "deploy/chart/files/alerts.yaml";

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
        let flags = ["--mode=replace", "--log-format=json"];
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
        api.create(&backup).await?;
        let has_lost = |it: &Value| it["metadata"]["annotations"][names::RUNS].to_string().contains("skipped");
        let backup = api.wait_for("cronjobs", "backup", has_lost).await?;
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
        let mut page = String::new();
        let complete = eventually("the metrics", async || {
            page = fetch(&controller, "/metrics")?.1;
            Ok(expected.iter().all(|line| page.contains(line)).then_some(()))
        })
        .await;
        assert_says(&page, &expected);
        complete?;

        // An alert on a metric that does not exist would never fire.
        let alerts = std::fs::read_to_string(checkout().join(ALERTS))?;
        let words = alerts.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        assert_says(&page, &words.filter(|word| word.starts_with("jobwright_")).collect::<Vec<_>>());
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
