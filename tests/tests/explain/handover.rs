//! `jobwright adopt` and `release`, with both schedulers running.

use anyhow::{Context, Result, ensure};
use jobwright_tests::{
    api::{Api, meta},
    control_plane::ControlPlane,
    play::Play,
    process::Scratch,
};
use jobwright_wit::names;
use serde_json::{Value, json};

use crate::rig::{User, on_cluster};

/// Moving `lastScheduleTime` back starts the first run at once.
const EVERY_MINUTE: &str = r#"
scenario: 1
cronJobs:
  tick: {schedule: "* * * * *", successfulJobsHistoryLimit: 100}
  paused: {schedule: "* * * * *", suspend: true}
steps:
  - editStatus: {cronjob: {lastScheduleTime: "$(now-2m)"}}
    expect: {job/tick: {created: ">= 1"}}
"#;

fn minute(job: &Value) -> Option<i64> {
    meta(job, "name").strip_prefix("tick-")?.parse().ok()
}

fn is_made_by_us(job: &Value) -> bool {
    let managers = job["metadata"]["managedFields"].as_array().into_iter().flatten();
    managers.into_iter().any(|it| it["manager"] == names::FIELD_MANAGER && it["subresource"].is_null())
}

/// Waits for a run that is not among the present ones, and checks that each minute has had exactly one.
async fn next_run(plane: &ControlPlane, api: &Api) -> Result<Value> {
    let before = api.list("jobs").await?.len();
    let mut jobs = api.wait_for_list("jobs", |jobs| jobs.len() > before).await?;
    let minutes: Vec<_> = jobs.iter().map(minute).collect::<Option<_>>().context("the paused CronJob has run")?;
    ensure!(minutes.windows(2).all(|pair| pair[1] == pair[0] + 1), "a slot was lost: {minutes:?}");
    let requests = plane.audit()?.into_iter().filter(|it| it.namespace == api.namespace() && it.resource == "jobs");
    let created = requests.filter(|request| request.verb == "create" && request.code == 201).count();
    ensure!(created <= api.list("jobs").await?.len(), "a slot was doubled");
    jobs.pop().context("no Job")
}

async fn adopted(plane: &ControlPlane) -> Result<()> {
    let play = Play::start(plane, "adopted", EVERY_MINUTE).await?;
    let user = User::admin(plane, &play.api)?;
    play.finish().await?;
    user.run("adopt cronjob/tick --scheduler")
        .await?
        .expect(0, &["cronjob.batch/tick adopted", "no longer pauses it"])?;
    user.run("adopt cj tick --scheduler").await?.expect(0, &["unchanged"])?;
    user.run("adopt paused --scheduler").await?.expect(0, &["was paused and stays so"])?;
    let job = next_run(plane, &play.api).await?;
    ensure!(is_made_by_us(&job) && job["spec"]["managedBy"] == names::MANAGED_BY, "{job}");
    user.run("explain cj/tick").await?.expect(0, &["is on schedule", "schedules it and runs its Jobs"])?;

    user.run("release cj/paused --scheduler").await?.expect(0, &["cronjob.batch/paused released"])?;
    let paused = play.api.get("cronjobs", "paused").await?.context("it is gone")?;
    ensure!(
        paused["spec"]["suspend"] == true && paused["metadata"]["annotations"][names::PAUSED].is_null(),
        "{paused}"
    );
    Ok(())
}

async fn released(plane: &ControlPlane) -> Result<()> {
    let play = Play::start(plane, "released", EVERY_MINUTE).await?;
    let user = User::admin(plane, &play.api)?;
    play.finish().await?;
    user.run("adopt cj/tick --scheduler").await?.expect(0, &[])?;
    user.run("release cj/tick").await?.expect(0, &["Jobwright still schedules it"])?;
    user.run("release cj/tick --scheduler").await?.expect(0, &["released"])?;
    let job = next_run(plane, &play.api).await?;
    ensure!(!is_made_by_us(&job) && job["spec"]["managedBy"].is_null(), "{job}");
    Ok(())
}

/// The slot comes while the CronJob is being passed to and fro.
async fn restless(plane: &ControlPlane) -> Result<()> {
    let play = Play::start(plane, "restless", EVERY_MINUTE).await?;
    let user = User::admin(plane, &play.api)?;
    play.finish().await?;
    let before = play.api.list("jobs").await?.len();
    let switching = async {
        while play.api.list("jobs").await?.len() == before {
            for line in ["adopt cj/tick", "release cj/tick", "adopt cj/paused", "release cj/paused"] {
                user.run(&format!("{line} --scheduler")).await?.expect(0, &[])?;
                tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            }
        }
        Ok(())
    };
    tokio::try_join!(next_run(plane, &play.api), switching).map(drop)
}

#[test]
fn a_switch_loses_no_slot_doubles_none_and_keeps_a_pause() -> Result<()> {
    on_cluster(async |plane| tokio::try_join!(adopted(plane), released(plane), restless(plane)).map(drop))
}

#[test]
fn a_dry_run_prints_a_patch_that_kubectl_applies() -> Result<()> {
    on_cluster(async |plane| {
        let play = Play::start(
            plane,
            "dry-run",
            "{scenario: 1, cronJobs: {tick: {schedule: '@yearly'}}, expect: {cronjob: {created: 1}}}",
        )
        .await?;
        let (viewer, admin) = (User::viewer(plane, &play.api).await?, User::admin(plane, &play.api)?);
        play.finish().await?;
        viewer.run("adopt cj/tick").await?.expect(2, &["cannot patch resource \"cronjobs\""])?;
        viewer.run("adopt job/tick").await?.expect(2, &["write cronjob/NAME"])?;

        let scratch = Scratch::new()?;
        for (verb, suspend, manager) in [("adopt", true, json!(names::MANAGED_BY)), ("release", false, Value::Null)] {
            let patch = viewer
                .run(&format!("{verb} cj/tick --scheduler --dry-run -o yaml"))
                .await?
                .expect(0, &["kind: CronJob"])?;
            let file = scratch.write("patch.yaml", patch.out)?;
            admin.kubectl(&format!("patch cj/tick --patch-file {}", file.display())).await?.expect(0, &["patched"])?;
            let spec = play.api.get("cronjobs", "tick").await?.context("it is gone")?["spec"].take();
            ensure!(spec["suspend"] == suspend && spec["jobTemplate"]["spec"]["managedBy"] == manager, "{spec}");
        }
        Ok(())
    })
}
