//! The workloads that need a control plane.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use jobwright::controller::now;
use jobwright_scenario::json::{controller, meta, text, timestamp};
use jobwright_tests::credentials::ADMIN;
use jobwright_tests::programs::{self, checkout};
use serde_json::{Value, json};

use crate::arena::{Arena, Contender, job, set_phase};
use crate::{quantile, usage};

const AMPLE: (u32, u32) = (1_000, 1_000);
const DEFAULT: (u32, u32) = (20, 30);

pub type Figures = Vec<(String, f64)>;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Workload {
    /// The driver and the core alone, at one and ten times the size
    Growth,
    /// The last pod exits, until Complete
    Latency,
    /// 200 single-pod Jobs at 20 QPS
    Throttled,
    /// 1,000 single-pod Jobs
    Many,
    /// One Indexed Job, 2,000 pods, 100 at a time
    Indexed,
    /// 10,000 live pods
    Live,
    /// 500 CronJobs due at once
    Cron,
    /// 40 core swaps with 300 Jobs running
    Swaps,
    /// One call of the core, sandboxed and native
    Calls,
    /// `jobwright simulate`: a week of a five-minute CronJob
    Week,
}

impl Workload {
    pub async fn run(self, contender: Contender) -> Result<Figures> {
        let indexed = json!({"completionMode": "Indexed", "completions": 2_000, "parallelism": 100});
        match self {
            Self::Latency => latency(contender).await,
            Self::Throttled => complete(contender, DEFAULT, 200, json!({}), ("Job", 200)).await,
            Self::Many => complete(contender, AMPLE, 1_000, json!({}), ("Job", 1_000)).await,
            Self::Indexed => complete(contender, AMPLE, 1, indexed, ("pod", 2_000)).await,
            Self::Live => live(contender).await,
            Self::Cron => cron(contender).await,
            Self::Swaps | Self::Calls | Self::Growth | Self::Week => bail!("stock has nothing to compare with"),
        }
    }
}

fn jobs(count: usize, spec: Value) -> impl Iterator<Item = Value> {
    (0..count).map(move |number| job(&format!("job-{number}"), spec.clone()))
}

async fn all_ready(arena: &Arena, pods: usize) -> Result<()> {
    let ready = |jobs: &[Value]| jobs.iter().filter_map(|job| job["status"]["ready"].as_u64()).sum::<u64>();
    arena.api.wait_for_list("jobs", |jobs| ready(jobs) == pods as u64).await.map(drop)
}

async fn latency(contender: Contender) -> Result<Figures> {
    const COUNT: usize = 21;
    let mut arena = Arena::new(contender, AMPLE, "Running").await?;
    arena.create(jobs(COUNT, json!({}))).await?;
    all_ready(&arena, COUNT).await?;
    arena.plane.wait_for_quiet(Duration::from_secs(2)).await?;
    let mut exits = Vec::new();
    for pod in arena.api.list("pods").await? {
        exits.push((text(&controller(&pod).context("a pod has no Job")?["name"]).to_owned(), Instant::now()));
        set_phase(&arena.api, meta(&pod, "name"), "Succeeded").await?;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    arena.until(|arena| arena.completed.len() == COUNT).await?;
    let waits = exits.iter().map(|(job, exit)| (arena.completed[job] - *exit).as_secs_f64() * 1e3);
    Ok(vec![("p50, ms".into(), quantile(waits, 0.5))])
}

async fn complete(
    contender: Contender,
    budget: (u32, u32),
    count: usize,
    spec: Value,
    unit: (&str, usize),
) -> Result<Figures> {
    let mut arena = Arena::new(contender, budget, "Succeeded").await?;
    let start = Instant::now();
    arena.create(jobs(count, spec)).await?;
    arena.until(|arena| arena.completed.len() == count).await?;
    let last = arena.completed.values().max().map_or(0.0, |last| (*last - start).as_secs_f64());
    Ok([vec![("until the last Complete, s".into(), last)], arena.costs(start, unit).await?].concat())
}

async fn live(contender: Contender) -> Result<Figures> {
    let arena = Arena::new(contender, AMPLE, "Running").await?;
    let start = Instant::now();
    arena.create(jobs(20, json!({"completions": 500, "parallelism": 500}))).await?;
    all_ready(&arena, 10_000).await?;
    arena.costs(start, ("pod", 10_000)).await
}

async fn cron(contender: Contender) -> Result<Figures> {
    const COUNT: usize = 500;
    let mut arena = Arena::new(contender, AMPLE, "Pending").await?;
    let slot = (now() + 8_000) / 60_000 * 60_000 + 60_000;
    let schedule = timestamp(slot).strftime("%M %H * * *").to_string();
    let cronjob = |job: Value| {
        let spec = json!({"schedule": schedule, "jobTemplate": {"spec": job["spec"]}});
        json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": job["metadata"], "spec": spec})
    };
    arena.create(jobs(COUNT, json!({})).map(cronjob)).await?;
    let due = Instant::now()
        + Duration::from_millis((slot - now()).try_into().context("creating the CronJobs took too long")?);
    arena.until(|arena| arena.created.len() == COUNT).await?;
    let wait = |share| quantile(arena.created.values().map(|created| (*created - due).as_secs_f64()), share);
    let waits =
        vec![("until the Job exists, p50, s".into(), wait(0.5)), ("until the Job exists, p99, s".into(), wait(0.99))];
    Ok([waits, arena.costs(due, ("CronJob", COUNT)).await?].concat())
}

pub async fn swaps() -> Result<()> {
    let arena = Arena::new(Contender::Jobwright, AMPLE, "Running").await?;
    arena.create(jobs(300, json!({}))).await?;
    all_ready(&arena, 300).await?;
    let other = checkout().join("target/components/stale-counter.wasm").display().to_string();
    for swap in 1..=40 {
        let mut command = programs::jobwright()?;
        command.args([
            "core",
            "upgrade",
            if swap % 2 == 1 { &other } else { "embedded" },
            "--shadow=0s",
            "--probation=0s",
        ]);
        command.env("JOBWRIGHT_NAMESPACE", "default").env("KUBECONFIG", arena.plane.kubeconfig(ADMIN)?);
        let output = tokio::process::Command::from(command).output().await?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        if swap % 10 == 0 {
            println!("  resident after {swap} swaps: {:.0} MiB", usage::mebibytes(arena.controller.id(), "VmRSS")?);
        }
    }
    let log = arena.controller.output();
    let address = log.split("address=").nth(1).and_then(|rest| rest.split_whitespace().next()).context("no address")?;
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let metrics = agent.get(format!("http://{address}/metrics")).call()?.into_body().read_to_string()?;
    let pauses = metrics.lines().filter_map(|line| line.strip_prefix("jobwright_core_swap_pause_"));
    pauses.for_each(|line| println!("  pause {line}"));
    Ok(())
}
