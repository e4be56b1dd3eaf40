//! What a process has used since it began, by Linux's account and by its own.

use anyhow::{Context, Result};
use jobwright_tests::process::Process;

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

pub fn metrics_page(controller: &Process) -> Result<String> {
    let log = controller.output();
    let address = log.split("address=").nth(1).and_then(|rest| rest.split_whitespace().next()).context("no address")?;
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let mut body = agent.get(format!("http://{address}/metrics")).call()?.into_body();
    Ok(body.with_config().read_to_string()?)
}

/// The sum of the series of this name whose labels contain `label`.
pub fn metric(page: &str, name: &str, label: &str) -> f64 {
    let series = page.lines().filter_map(|line| line.strip_prefix(name)).filter(|rest| rest.contains(label));
    series.filter_map(|rest| rest.rsplit(' ').next()?.parse::<f64>().ok()).sum()
}

fn read(process: u32, file: &str) -> Result<String> {
    std::fs::read_to_string(format!("/proc/{process}/{file}")).context("the benchmark needs Linux's /proc")
}
