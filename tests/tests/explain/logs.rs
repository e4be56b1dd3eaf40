//! `jobwright logs`, from pods and from what was kept.

use anyhow::{Result, ensure};
use jobwright_tests::{api::meta, play::Play};

use crate::rig::{User, on_cluster};

const FAILURES: &str = r#"
scenario: 1
jobs:
  plain: {backoffLimit: 0}
  fine: {}
cronJobs:
  kept:
    schedule: "@yearly"
    options: {keep-logs: "50"}
    jobTemplate:
      spec:
        managedBy: jobwright.dev/controller
        backoffLimit: 0
        template: {spec: {initContainers: [{name: setup}], containers: [{name: main}]}}
pods:
  - {job: plain, do: exit 7, logs: "first\n\e]0;title\a\e[2Jlast\n", message: "\e[31mred"}
  - {job: kept, container: setup, do: exit 3, logs: "disk full\n"}
steps:
  - trigger: cronjob/kept
    as: kept-1
expect:
  job/plain: {conditions: {Failed: true}}
  job/fine: {conditions: {Complete: true}}
  job/kept-1: {conditions: {Failed: true}, logs: true}
  cronjob/kept: {logs: true}
"#;

#[test]
fn logs_outlive_the_pod_and_the_job_only_if_they_were_kept() -> Result<()> {
    on_cluster(async |plane| {
        let play = Play::start(plane, "logs", FAILURES).await?;
        let viewer = User::viewer(plane, &play.api).await?;
        play.finish().await?;

        let live =
            viewer.run("logs job/plain").await?.expect(0, &["container main (exit code 7)", "first\n", "last"])?;
        let explained = viewer.run("explain job/plain").await?.expect(1, &["red", "jobwright logs job/plain"])?;
        ensure!(!(live.out + &explained.out).contains(['\x1b', '\x07']), "the cluster's text reached the terminal");
        ensure!(!viewer.run("logs job/plain --tail 1").await?.expect(0, &["last"])?.says(&["first"]));
        let once = viewer.run("logs job/kept-1").await?.expect(0, &["container setup (exit code 3)"])?;
        ensure!(once.out.matches("disk full").count() == 1, "{}", once.out);
        viewer.run("logs job/fine").await?.expect(0, &["has no failure"])?;

        for pod in play.api.list("pods").await? {
            play.api.delete("pods", meta(&pod, "name")).await?;
        }
        play.api.wait_for_list("pods", <[_]>::is_empty).await?;
        let kept = ["container setup (kept by Jobwright)", "disk full"];
        viewer.run("logs job/kept-1").await?.expect(0, &kept)?;
        viewer.run("logs job/plain").await?.expect(1, &["no log of a container is left", "keep-logs"])?;
        viewer
            .run("explain job/kept-1")
            .await?
            .expect(1, &["init container setup exited with code 3", "kept its logs"])?;

        play.api.delete("jobs", "kept-1").await?;
        viewer.run("logs job/kept-1").await?.expect(0, &kept)?;
        viewer.run("logs cj/kept").await?.expect(0, &kept)?;
        viewer.run("logs job/kept-2").await?.expect(2, &["there is no Job \"kept-2\""])?;
        Ok(())
    })
}
