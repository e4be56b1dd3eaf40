//! A large installation, which a new leader finds with everything due at once.
//!
//! Each CronJob has a full history and three kept Jobs with their pods, and one in ten fails. Beside them, two Jobs for
//! every five CronJobs queue for one group. Each failure is posted to a webhook.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jobwright::controller::now;
use jobwright_driver::history;
use jobwright_scenario::json::{SECOND, write_time};
use jobwright_tests::api::{Api, meta};
use jobwright_tests::control_plane::{ControlPlane, READY};
use jobwright_tests::credentials::JOBWRIGHT;
use jobwright_tests::receiver::Receiver;
use jobwright_wit::names;
use serde_json::{Value, json};

use crate::arena::{Arena, seconds_until, start_jobwright};
use crate::cron::next_slot;
use crate::kubelet::{DOOMED, Fate, set_phase};
use crate::objects::{create, cronjob, for_each, job, jobs, pod_spec};
use crate::{Figures, usage};

const DAY: i64 = 86_400 * SECOND;
const KEPT_JOBS: usize = 3;
const MEBIBYTE: f64 = (1 << 20) as f64;

pub async fn run(cronjobs: usize) -> Result<Figures> {
    let (queued, doomed) = (cronjobs * 2 / 5, cronjobs / 10);
    let plane = ControlPlane::start().await?;
    let api = plane.namespace("bench").await?;
    let (slot, schedule) = next_slot(Duration::from_millis(5 * cronjobs as u64));
    let name = |number| format!("{}-{number}", if number < doomed { DOOMED } else { "nightly" });
    create(&api, (0..cronjobs).map(|number| cronjob(&schedule, &job(&name(number), json!({"backoffLimit": 0})))))
        .await?;
    ensure!(now() < slot, "creating the CronJobs took too long");
    for_each(api.list("cronjobs").await?, async |cronjob| give_past(&api, &cronjob, slot).await).await?;
    let queue = jobs(queued, json!({})).map(|mut job| {
        job["metadata"]["annotations"] = json!({names::GROUP: "db", names::GROUP_LIMIT: "10"});
        job
    });
    create(&api, queue).await?;
    tokio::time::sleep(Duration::from_millis((slot - now()).try_into().unwrap_or(0))).await;

    let (receiver, stored) = (Receiver::start("[{name: all, format: json}]")?, etcd_mebibytes(&api).await?);
    let ([routes, addresses], start) = (receiver.flags(), Instant::now());
    let controller = start_jobwright(&plane, &["--mode=replace", &routes, &addresses])?;
    let mut arena = Arena::around(plane, api, (controller, JOBWRIGHT), Fate::EndsAtOnce).await?;
    arena.controller.wait_for_output(READY).await?;
    let ready = start.elapsed();
    arena.until(|progress| progress.ended.len() == cronjobs * (KEPT_JOBS + 1) + queued).await?;
    let last = seconds_until(start, arena.progress.borrow().ended.values());

    let has_failed = |post: &&Value| post["event"] == "began" && post.to_string().contains(DOOMED);
    let is_told = async || Ok((receiver.posts("all").iter().filter(has_failed).count() >= doomed).then_some(()));
    jobwright_tests::wait::eventually("each failure to be told", is_told).await?;
    let costs = arena.costs(start, ("run", cronjobs + queued)).await?;
    let requests = arena.plane.audit()?.iter().filter(|it| it.user == JOBWRIGHT && it.verb != "watch").count();
    let page = usage::metrics_page(&arena.controller)?;
    let figures = vec![
        ("until ready, s".into(), ready.as_secs_f64()),
        ("until the last Job has ended, s".into(), last),
        ("requests".into(), requests as f64),
        ("notifications".into(), receiver.posts("all").len() as f64),
        ("the latest survey, s".into(), usage::metric(&page, "jobwright_survey_duration_seconds", "")),
        ("the page of metrics, MiB".into(), page.len() as f64 / MEBIBYTE),
        ("growth of etcd, not compacted, MiB".into(), etcd_mebibytes(&arena.api).await? - stored),
        ("ConfigMaps' data, MiB".into(), configmap_mebibytes(&arena.plane.api).await?),
    ];
    Ok([figures, costs].concat())
}

async fn give_past(api: &Api, cronjob: &Value, slot: i64) -> Result<()> {
    let (name, uid) = (meta(cronjob, "name"), meta(cronjob, "uid"));
    let past = |days: i64| (1..=days).rev().map(move |ago| slot - ago * DAY);
    let job_name = |at: i64| format!("{name}-{}", at / 60_000);
    let slots: Vec<_> =
        past(24).map(|at| json!({"at": write_time(at), "outcome": "succeeded", "job": job_name(at)})).collect();
    let runs: Vec<_> = past(100).map(|at| json!([at / SECOND, 0, 600, "S", 0, ""])).collect();
    let days: Vec<_> = past(90).map(|at| json!([at / DAY, [1, 0, 0, 0, 0, 1, 600, 600]])).collect();
    let data = json!({
        "version": history::VERSION.to_string(),
        history::RUNS: json!({"version": 1, "uid": uid, "slots": slots}).to_string(),
        history::HISTORY: json!({"version": 1, "uid": uid, "runs": runs, "days": days}).to_string(),
    });
    let mut metadata = child_of(cronjob, "CronJob", &history::name(name, uid));
    metadata["labels"] = json!({history::LABEL: "true"});
    api.create(&json!({"kind": "ConfigMap", "metadata": metadata, "data": data})).await?;

    for at in past(KEPT_JOBS as i64) {
        let (name, mut kept) = (job_name(at), job("", json!({})));
        kept["metadata"] = child_of(cronjob, "CronJob", &name);
        kept["metadata"]["annotations"] = json!({names::SCHEDULED_TIMESTAMP: write_time(at)});
        let kept = api.create(&kept).await?;
        let mut metadata = child_of(&kept, "Job", &name);
        metadata["labels"] = kept["spec"]["template"]["metadata"]["labels"].clone();
        // The kubelet starts later, and so finds no pod of these pending.
        api.create(&json!({"kind": "Pod", "metadata": metadata, "spec": pod_spec()})).await?;
        set_phase(api, &name, "Succeeded").await?;
        let (began, ended) = (write_time(at), write_time(at + 600 * SECOND));
        let conditions = ["SuccessCriteriaMet", "Complete"]
            .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": ended}));
        let status = json!({"startTime": began, "completionTime": ended, "succeeded": 1, "conditions": conditions});
        api.patch("jobs", &format!("{name}/status"), &json!({"status": status})).await?;
    }
    Ok(())
}

fn child_of(owner: &Value, kind: &str, name: &str) -> Value {
    let (owner, uid) = (meta(owner, "name"), meta(owner, "uid"));
    json!({"name": name, "ownerReferences": [{"apiVersion": "batch/v1", "kind": kind, "name": owner, "uid": uid, "controller": true}]})
}

async fn etcd_mebibytes(api: &Api) -> Result<f64> {
    Ok(usage::metric(&api.read_text("/metrics").await?, "apiserver_storage_size_bytes", "") / MEBIBYTE)
}

/// The histories and the outbox.
async fn configmap_mebibytes(api: &Api) -> Result<f64> {
    let size = |it: &Value| it["data"].to_string().len() + it["binaryData"].to_string().len();
    Ok(api.list("configmaps").await?.iter().map(size).sum::<usize>() as f64 / MEBIBYTE)
}
