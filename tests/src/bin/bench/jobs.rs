//! The workloads of Jobs alone. Stock gets an ample budget in all of them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jobwright_scenario::json::{controller, meta, text};
use serde_json::{Value, json};

use crate::arena::{Arena, Contender, StockBudget, seconds_until};
use crate::kubelet::{Fate, set_phase};
use crate::objects::{create, jobs};
use crate::{Figures, quantile};

/// How many pods exit one by one, where a wait is measured.
const SAMPLES: usize = 21;

/// Creates Jobs, and waits until all the pods that they may have at once are ready.
pub async fn start_running(arena: &Arena, count: usize, spec: Value) -> Result<()> {
    let pods = count as u64 * spec["parallelism"].as_u64().unwrap_or(1);
    create(&arena.api, jobs(count, spec)).await?;
    let ready = |jobs: &[Value]| jobs.iter().filter_map(|job| job["status"]["ready"].as_u64()).sum::<u64>();
    arena.api.wait_for_list("jobs", |jobs| ready(jobs) == pods).await.map(drop)
}

/// Ends some pods a tenth of a second apart. Gives each one's Job, and the time of its exit.
async fn end_one_by_one(arena: &Arena) -> Result<Vec<(String, Instant)>> {
    arena.plane.wait_for_quiet(Duration::from_secs(2)).await?;
    let mut exits = Vec::new();
    for pod in arena.api.list("pods").await?.iter().take(SAMPLES) {
        exits.push((text(&controller(pod).context("a pod has no Job")?["name"]).to_owned(), Instant::now()));
        set_phase(&arena.api, meta(pod, "name"), "Succeeded").await?;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(exits)
}

fn median_wait(waits: impl Iterator<Item = Duration>) -> Figures {
    vec![("p50, ms".into(), quantile(waits.map(|wait| wait.as_secs_f64() * 1e3), 0.5))]
}

pub async fn latency(contender: Contender) -> Result<Figures> {
    let mut arena = Arena::new(contender, StockBudget::Ample, Fate::KeepsRunning).await?;
    start_running(&arena, SAMPLES, json!({})).await?;
    let exits = end_one_by_one(&arena).await?;
    arena.until(|progress| progress.ended.len() == SAMPLES).await?;
    let progress = arena.progress.borrow();
    Ok(median_wait(exits.iter().map(|(job, exit)| progress.ended[job] - *exit)))
}

pub async fn refill(contender: Contender) -> Result<Figures> {
    const WIDTH: usize = 1_000;
    let mut arena = Arena::new(contender, StockBudget::Ample, Fate::KeepsRunning).await?;
    start_running(&arena, 1, json!({"completionMode": "Indexed", "completions": 2 * WIDTH, "parallelism": WIDTH}))
        .await?;
    let exits = end_one_by_one(&arena).await?;
    arena.until(|progress| progress.pods.len() == WIDTH + SAMPLES).await?;
    let progress = arena.progress.borrow();
    Ok(median_wait(exits.iter().zip(&progress.pods[WIDTH..]).map(|((_, exit), next)| *next - *exit)))
}

pub async fn many(contender: Contender) -> Result<Figures> {
    complete(contender, Fate::EndsAtOnce, 1_000, json!({}), ("Job", 1_000)).await
}

pub async fn indexed(contender: Contender) -> Result<Figures> {
    let spec = json!({"completionMode": "Indexed", "completions": 2_000, "parallelism": 100});
    complete(contender, Fate::SucceedsInAboutASecond, 1, spec, ("pod", 2_000)).await
}

async fn complete(contender: Contender, fate: Fate, count: usize, spec: Value, unit: (&str, usize)) -> Result<Figures> {
    let mut arena = Arena::new(contender, StockBudget::Ample, fate).await?;
    let start = Instant::now();
    create(&arena.api, jobs(count, spec)).await?;
    arena.until(|progress| progress.ended.len() == count).await?;
    let last = seconds_until(start, arena.progress.borrow().ended.values());
    Ok([vec![("until the last Complete, s".into(), last)], arena.costs(start, unit).await?].concat())
}

pub async fn expiring(contender: Contender) -> Result<Figures> {
    const COUNT: usize = 1_000;
    let mut arena = Arena::new(contender, StockBudget::Ample, Fate::EndsAtOnce).await?;
    let _collectors = arena.plane.start_collectors()?;
    arena.plane.wait_for_controllers(false).await?;
    let start = Instant::now();
    create(&arena.api, jobs(COUNT, json!({"ttlSecondsAfterFinished": 0}))).await?;
    arena.until(|progress| progress.deleted.len() == COUNT).await?;
    let last = seconds_until(start, arena.progress.borrow().deleted.values());
    Ok([vec![("until the last has gone, s".into(), last)], arena.costs(start, ("Job", COUNT)).await?].concat())
}

pub async fn live(contender: Contender) -> Result<Figures> {
    let arena = Arena::new(contender, StockBudget::Ample, Fate::KeepsRunning).await?;
    let start = Instant::now();
    start_running(&arena, 20, json!({"completions": 500, "parallelism": 500})).await?;
    let last = seconds_until(start, &arena.progress.borrow().pods);
    Ok([vec![("until the last pod exists, s".into(), last)], arena.costs(start, ("pod", 10_000)).await?].concat())
}
