//! The recipes of `docs/recipes.md`. Their files, commands and output come from the page, and the pods from here.

use anyhow::{Context, Result};
use futures::future::try_join5;
use jobwright_tests::{
    api::{Api, condition, meta},
    control_plane::ControlPlane,
    credentials::{ADMIN, JOBWRIGHT},
    play::Play,
    process::Scratch,
    programs::checkout,
    receiver::{Receiver, TOKEN},
};
use jobwright_wit::names;
use serde_json::{Value, json};

use crate::{
    page::{self, Reader},
    pod::{self, HOME, text},
    rig::{self, READY, apart},
    terminal::Terminal,
    workload::{self, complete, is_of},
};

const INSTALL: &str = "Before you start";
const NOTIFY: &str = "Be told when a backup fails";
const KEEP_LOGS: &str = "Keep logs";
const LIMIT: &str = "Limit the load on a database";
const RUN_AFTER: &str = "Run B after A";
const HOLIDAYS: &str = "Skip holidays";
const BACKFILL: &str = "Backfill";
const LINT: &str = "Check manifests in CI";
const CORE: &str = "Ship a fix to the core";

fn reader(plane: &ControlPlane, title: &str, api: &Api) -> Result<Reader> {
    Ok(Reader::of(title, api.namespace())?.with("KUBECONFIG", plane.kubeconfig(ADMIN)?))
}

/// A new namespace, whose pods go by these rules of a scenario.
async fn with_pods(plane: &ControlPlane, rules: &str) -> Result<Play> {
    Play::start(plane, "shop", &format!("scenario: 1\nsteps: [{{after: 1s}}]\npods: [{rules}]")).await
}

async fn has_pod(api: &Api, job: &str) -> Result<bool> {
    Ok(api.list("pods").await?.iter().any(|pod| is_of(pod, job)))
}

/// Waits until a Job is held for this reason, and gives its name.
async fn wait_for_held(api: &Api, reason: &str) -> Result<String> {
    let is_held = |job: &Value| condition(job, names::WAITING).is_some_and(|it| it["reason"] == reason);
    let jobs = api.wait_for_list("jobs", |jobs| jobs.iter().any(is_held)).await?;
    let name = meta(jobs.iter().find(|job| is_held(job)).context("no Job is held")?, "name");
    assert!(!has_pod(api, name).await?, "{name} has a pod");
    Ok(name.into())
}

#[test]
fn each_section_has_a_test() -> Result<()> {
    let titles: Vec<_> = page::sections()?.into_iter().map(|(title, _)| title).collect();
    assert_eq!(titles, [INSTALL, NOTIFY, KEEP_LOGS, LIMIT, RUN_AFTER, HOLIDAYS, BACKFILL, LINT, CORE]);
    Ok(())
}

#[test]
fn those_for_workloads_work_on_one_installation_beside_stock() -> Result<()> {
    apart(&[], async |plane| {
        let _controllers = (plane.start_stock()?, plane.start_collectors()?);
        reader(plane, INSTALL, &plane.api.within("default"))?.finish().await?;

        // Both change the chart's values. They do so first, so that one pod serves all recipes.
        let backups = with_pods(plane, "{job: backup-drill, do: exit 3}").await?;
        let (mut notify, slack) = (reader(plane, NOTIFY, &backups.api)?, Receiver::start("[{name: slack}]")?);
        notify.folder.write("slack-url", format!("http://127.0.0.1:{}/slack/{TOKEN}\n", slack.port))?;
        notify.follow_until("kubectl apply").await?;
        let database = plane.namespace("shop").await?;
        let mut limit = reader(plane, LIMIT, &database)?;
        limit.follow_until("kubectl apply").await?;

        let hurry =
            "helm upgrade jobwright deploy/chart -n jobwright --reuse-values --set notifications.resolveAfter=1s";
        Terminal::new(plane)?.run(hurry)?;
        plane.api.within(HOME).lead_to_loopback(jobwright_cluster::webhook::SERVICE).await?;
        let volumes = Scratch::new()?;
        let mut container = pod::container(plane, volumes.path()).await?;
        let mut controller =
            plane.spawn(container.args(["--survey-interval=1s", "--leader-elect-lease-duration=5m"]))?;
        controller.wait_for_output(READY).await?;

        let others = try_join5(
            keep_logs(plane),
            limit_the_load(limit, &database),
            run_after(plane),
            skip_holidays(plane),
            backfill(plane),
        );
        tokio::try_join!(be_told(notify, &slack), others).map(drop).with_context(|| controller.last_words())
    })
}

async fn be_told(mut reader: Reader, slack: &Receiver) -> Result<()> {
    // Slack shows the fences of a code block as a box.
    let message = async |count: usize| -> Result<String> {
        Ok(text(&slack.wait_for("slack", count).await?[count - 1]["text"]).replace(['`', '*'], ""))
    };
    reader.receive(message(1)).await?;
    reader.receive(message(2)).await?;
    reader.finish().await
}

async fn keep_logs(plane: &ControlPlane) -> Result<()> {
    let play = with_pods(plane, r#"{do: exit 1, logs: "reading prices.csv\nline 812: no such product\n"}"#).await?;
    let mut reader = reader(plane, KEEP_LOGS, &play.api)?;
    reader.follow_until("kubectl delete").await?;
    let is_the_cronjobs_log =
        |it: &Value| meta(it, "name").contains("-failure-") && it.to_string().contains("line 812");
    play.api.wait_for_list("configmaps", |all| all.iter().any(is_the_cronjobs_log)).await?;
    reader.follow_until("jobwright logs").await?;
    play.api.wait_for_list("pods", <[_]>::is_empty).await?;
    reader.finish().await
}

async fn limit_the_load(mut reader: Reader, api: &Api) -> Result<()> {
    reader.finish().await?;
    let third = wait_for_held(api, names::WAITS_FOR_GROUP).await?;
    let running = api.wait_for_list("pods", |pods| pods.len() == 2).await?;
    complete(api, &text(&running[0]["metadata"]["labels"]["job-name"])).await?;
    workload::wait_for_pod(api, &third).await
}

async fn run_after(plane: &ControlPlane) -> Result<()> {
    let play = with_pods(plane, "{do: succeed}").await?;
    let mut reader = reader(plane, RUN_AFTER, &play.api)?;
    reader.follow_until("jobwright trigger cronjob/extract").await?;
    let report = wait_for_held(&play.api, names::WAITS_FOR_PREDECESSOR).await?;
    reader.finish().await?;
    play.api.wait_for("jobs", &report, |job| condition(job, "Complete").is_some()).await.map(drop)
}

async fn skip_holidays(plane: &ControlPlane) -> Result<()> {
    let api = plane.namespace("shop").await?;
    reader(plane, HOLIDAYS, &api)?.finish().await
}

async fn backfill(plane: &ControlPlane) -> Result<()> {
    let play = with_pods(plane, "{do: succeed}").await?;
    reader(plane, BACKFILL, &play.api)?.finish().await?;
    // By name, which goes by the slot. A run that the clock started meanwhile would come last.
    let pods = play.api.list("pods").await?;
    let days: Vec<_> =
        pods.iter().take(3).map(|it| text(&it["metadata"]["annotations"][names::SCHEDULED_TIME])).collect();
    assert_eq!(days, ["2025-03-01T04:00:00Z", "2025-03-02T04:00:00Z", "2025-03-03T04:00:00Z"]);
    Ok(())
}

#[tokio::test]
async fn manifests_are_checked_with_no_cluster() -> Result<()> {
    Reader::of(LINT, "shop")?.finish().await
}

#[test]
fn a_core_from_git_mends_a_job_in_the_same_process() -> Result<()> {
    // `core diff` counts the Jobs of the whole cluster.
    apart(&[], async |plane| {
        let api = plane.namespace("shop").await?;
        let faulty = format!("--core={}", checkout().join("target/components/stale-counter.wasm").display());
        let mut controller = rig::start(plane, &plane.kubeconfig(JOBWRIGHT)?, &api, &[&faulty]).await?;
        leave_a_stale_count(&api).await?;

        let mut reader = reader(plane, CORE, &api)?.with("JOBWRIGHT_NAMESPACE", api.namespace());
        reader.folder.write("core.wasm.gz", std::fs::read(checkout().join("host/core.wasm.gz"))?)?;
        reader.follow_until("kubectl delete").await?;
        api.wait_for("jobs", "report", |job| job["status"]["terminating"] == 0).await?;
        reader.finish().await?;
        controller.check_running()
    })
}

/// Suspends a Job, and removes its two pods once they count as terminating.
async fn leave_a_stale_count(api: &Api) -> Result<()> {
    let mut job = workload::job("report", 2, 2);
    job["spec"]["template"]["spec"]["nodeName"] = "node".into();
    api.create(&job).await?;
    api.wait_for("jobs", "report", |job| job["status"]["active"] == 2).await?;
    api.patch("jobs", "report", &json!({"spec": {"suspend": true}})).await?;
    let is_settled = |job: &Value| job["status"]["terminating"] == 2 && job["status"]["startTime"].is_null();
    api.wait_for("jobs", "report", is_settled).await?;
    for pod in api.list("pods").await? {
        api.delete_with("pods", meta(&pod, "name"), &json!({"gracePeriodSeconds": 0})).await?;
    }
    api.wait_for_list("pods", <[_]>::is_empty).await?;
    api.wait_for("configmaps", "jobwright-core-status", |_| true).await.map(drop)
}
