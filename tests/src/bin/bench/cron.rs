//! CronJobs that are all due in the same second. Stock keeps its default budget.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jobwright::controller::now;
use jobwright_scenario::json::timestamp;
use jobwright_tests::control_plane::{ControlPlane, READY};
use jobwright_tests::credentials::{ADMIN, free_port};
use jobwright_tests::process::{Process, Scratch};
use jobwright_tests::programs;
use jobwright_wit::names;
use serde_json::json;

use crate::arena::{Arena, Contender, StockBudget, jobwright_run, start_stock, wait_for_controller};
use crate::kubelet::Fate;
use crate::objects::{create, cronjob, jobs};
use crate::{Figures, quantile};

const COUNT: usize = 300;
const MANIFESTS: &str = include_str!("../../../../deploy/manifests/opt-in/jobwright.yaml");
const ACCOUNT: &str = "system:serviceaccount:jobwright:jobwright";

/// The first whole minute that is at least `lead` away, and a daily schedule that names it.
pub fn next_slot(lead: Duration) -> (jobwright_wit::Instant, String) {
    let slot = (now() + lead.as_millis() as i64) / 60_000 * 60_000 + 60_000;
    (slot, timestamp(slot).strftime("%M %H * * *").to_string())
}

pub async fn replacing(contender: Contender) -> Result<Figures> {
    play(&mut Arena::new(contender, StockBudget::Default, Fate::EndsAtOnce).await?).await
}

/// Stock schedules on both sides. Jobwright's costs are those of its own process.
pub async fn by_label(contender: Contender) -> Result<Figures> {
    if contender == Contender::Stock {
        return replacing(contender).await;
    }
    let plane = ControlPlane::start().await?;
    let _stock = start_stock(&plane, StockBudget::Default)?;
    wait_for_controller(&plane).await?;
    let api = plane.namespace("bench").await?;
    api.patch("namespaces", api.namespace(), &json!({"metadata": {"labels": {names::RUN_LABEL: "true"}}})).await?;
    let controller = install(&plane).await?;
    let mut arena = Arena::around(plane, api, (controller, ACCOUNT), Fate::EndsAtOnce).await?;
    let figures = play(&mut arena).await?;
    let ours = arena.api.list("jobs").await?.into_iter().filter(|job| job["spec"]["managedBy"] == names::MANAGED_BY);
    ensure!(ours.count() == COUNT, "some Jobs were left to stock");
    Ok(figures)
}

/// Applies the manifests of `opt-in` mode, with a process on loopback in the place of their pods.
async fn install(plane: &ControlPlane) -> Result<Process> {
    let (port, scratch, home) = (free_port()?, Scratch::new()?, plane.api.within("jobwright"));
    let manifests = scratch.write("jobwright.yaml", MANIFESTS.replace("port: 10250", &format!("port: {port}")))?;
    let mut kubectl = Command::new(programs::kubernetes("kubectl")?);
    let applied =
        kubectl.arg("--kubeconfig").arg(plane.kubeconfig(ADMIN)?).args(["apply", "-f"]).arg(manifests).output()?;
    ensure!(applied.status.success(), "{}", String::from_utf8_lossy(&applied.stderr));
    home.lead_to_loopback(jobwright_cluster::webhook::SERVICE).await?;

    let mut command = jobwright_run()?;
    command.args([&format!("--webhook-listen=127.0.0.1:{port}"), "--controller-namespace=jobwright", "--kubeconfig"]);
    let mut controller = plane.spawn(command.arg(plane.kubeconfig_of_account(&home, "jobwright").await?))?;
    controller.wait_for_output(READY).await.map(|()| controller)
}

async fn play(arena: &mut Arena) -> Result<Figures> {
    let (slot, schedule) = next_slot(Duration::from_secs(5));
    create(&arena.api, jobs(COUNT, json!({})).map(|job| cronjob(&schedule, &job))).await?;
    let due = Instant::now()
        + Duration::from_millis((slot - now()).try_into().context("creating the CronJobs took too long")?);
    arena.until(|progress| progress.ended.len() == COUNT && progress.with_pod.len() == COUNT).await?;
    let waits = {
        let progress = arena.progress.borrow();
        let p99 = |wait: &dyn Fn(&String) -> Duration| {
            quantile(progress.created.keys().map(|job| wait(job).as_secs_f64()), 0.99)
        };
        vec![
            ("until the Job exists, p99, s".into(), p99(&|job| progress.created[job] - due)),
            ("from the Job to its pod, p99, s".into(), p99(&|job| progress.with_pod[job] - progress.created[job])),
            ("until Complete, p99, s".into(), p99(&|job| progress.ended[job] - due)),
        ]
    };
    Ok([waits, arena.costs(due, ("CronJob", COUNT)).await?].concat())
}
