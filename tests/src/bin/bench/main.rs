//! Jobwright against the stock controllers, each in turn on a fresh control plane. `docs/performance.md` has the method.

mod arena;
mod cron;
mod jobs;
mod kubelet;
mod local;
mod neighbours;
mod objects;
mod scale;
mod swaps;
mod usage;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use self::arena::Contender;

/// Each is a name with its unit, and a value.
type Figures = Vec<(String, f64)>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Args {
    /// All of them, if none is named
    workloads: Vec<Workload>,
    /// How many runs the medians are of
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The larger size of `scale`
    #[arg(long, default_value_t = 5_000, value_parser = clap::value_parser!(u16).range(100..))]
    cronjobs: u16,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// The driver and the core alone, at one and ten times the size
    Growth,
    /// The last pod exits, until Complete
    Latency,
    /// 1,000 single-pod Jobs
    Many,
    /// 1,000 single-pod Jobs, each deleted by its TTL
    Expiring,
    /// One Indexed Job: 2,000 pods, 100 at a time, which run for 0.5 to 1.5 s
    Indexed,
    /// One of 1,000 running pods exits, until the next exists
    Refill,
    /// 10,000 live pods
    Live,
    /// 300 CronJobs due at once, with stock on its defaults
    Cron,
    /// The same in opt-in mode, by label
    Label,
    /// Small Jobs beside a namespace with 100 CronJobs on `@every 1s`, with stock on its defaults
    Greedy,
    /// 20,000 pods that belong to no Job change, in observe mode
    Bystanders,
    /// CronJobs with a full history, a queue in one group, and notifications, at two sizes
    Scale,
    /// 40 core swaps with 300 Jobs running
    Swaps,
    /// One call of the core, sandboxed and native
    Calls,
    /// `jobwright simulate`: a week of a five-minute CronJob
    Week,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Args { workloads, runs, cronjobs } = Args::parse();
    for workload in if workloads.is_empty() { Workload::value_variants() } else { &workloads } {
        let help = workload.to_possible_value().and_then(|value| value.get_help().cloned()).unwrap_or_default();
        println!("\n{help}");
        let contenders = [("Jobwright".into(), Contender::Jobwright), ("stock".into(), Contender::Stock)];
        match workload {
            Workload::Calls => local::calls()?,
            Workload::Growth => local::growth()?,
            Workload::Week => local::week()?,
            Workload::Swaps => swaps::run().await?,
            Workload::Latency => compare(runs, contenders, jobs::latency).await?,
            Workload::Many => compare(runs, contenders, jobs::many).await?,
            Workload::Expiring => compare(runs, contenders, jobs::expiring).await?,
            Workload::Indexed => compare(runs, contenders, jobs::indexed).await?,
            Workload::Refill => compare(runs, contenders, jobs::refill).await?,
            Workload::Live => compare(runs, contenders, jobs::live).await?,
            Workload::Cron => compare(runs, contenders, cron::replacing).await?,
            Workload::Label => compare(runs, contenders, cron::by_label).await?,
            Workload::Greedy => compare(runs, contenders, neighbours::greedy).await?,
            Workload::Bystanders => compare(runs, contenders, neighbours::bystanders).await?,
            Workload::Scale => {
                let sizes = [cronjobs, cronjobs / 10].map(|size| (size.to_string(), usize::from(size)));
                compare(runs, sizes, scale::run).await?;
            }
        }
    }
    Ok(())
}

/// The two sides take turns.
async fn compare<T: Copy>(runs: u8, sides: [(String, T); 2], run: impl AsyncFn(T) -> Result<Figures>) -> Result<()> {
    let [(first_name, first_side), (second_name, second_side)] = sides;
    let (mut first, mut second) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        first.push(run(first_side).await?);
        second.push(run(second_side).await?);
    }
    println!("  {:44} {first_name:>10} {second_name:>10} {:>7}", format!("median of {runs}"), "ratio");
    for (position, (name, _)) in first.first().into_iter().flatten().enumerate() {
        let [first, second] =
            [&first, &second].map(|runs: &Vec<Figures>| quantile(runs.iter().map(|run| run[position].1), 0.5));
        println!("  {name:44} {first:10.2} {second:10.2} {:7.2}", first / second);
    }
    Ok(())
}

fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(((values.len() as f64 * share).ceil() as usize).saturating_sub(1)).copied().unwrap_or(f64::NAN)
}
