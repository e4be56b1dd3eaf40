//! Swapping the core again and again under running Jobs.

use anyhow::{Result, ensure};
use jobwright_tests::credentials::ADMIN;
use jobwright_tests::programs::{self, checkout};
use serde_json::json;

use crate::arena::{Arena, Contender, StockBudget};
use crate::jobs::start_running;
use crate::kubelet::Fate;
use crate::usage;

pub async fn run() -> Result<()> {
    let arena = Arena::new(Contender::Jobwright, StockBudget::Ample, Fate::KeepsRunning).await?;
    start_running(&arena, 300, json!({})).await?;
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
    let metrics = usage::metrics_page(&arena.controller)?;
    let pauses = metrics.lines().filter_map(|line| line.strip_prefix("jobwright_core_swap_pause_"));
    pauses.for_each(|line| println!("  pause {line}"));
    Ok(())
}
