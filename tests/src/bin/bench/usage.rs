//! What a process has used since it began, by Linux's account.

use anyhow::{Context, Result};

pub fn cpu_seconds(process: u32) -> Result<f64> {
    /// The kernel's `USER_HZ`, which is the same on every architecture that Kubernetes runs on.
    const TICKS: f64 = 100.0;
    let stat = read(process, "stat")?;
    let user_and_system = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    Ok(user_and_system.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS)
}

/// `field` is `VmHWM` for the peak of resident memory, or `VmRSS` for the present.
pub fn mebibytes(process: u32, field: &str) -> Result<f64> {
    let status = read(process, "status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1));
    Ok(kibibytes.context("no memory figure")?.parse::<f64>()? / 1024.0)
}

fn read(process: u32, file: &str) -> Result<String> {
    std::fs::read_to_string(format!("/proc/{process}/{file}")).context("the benchmark needs Linux's /proc")
}
