//! Jobwright against the stock controllers, each in turn on a fresh control plane. `docs/performance.md` has the method.

mod arena;
mod local;
mod usage;
mod workloads;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use self::arena::Contender;
use self::workloads::{Figures, Workload};

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Args {
    /// All of them, if none is named
    workloads: Vec<Workload>,
    /// How many runs the medians are of
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Args { workloads, runs } = Args::parse();
    for workload in if workloads.is_empty() { Workload::value_variants() } else { &workloads } {
        let help = workload.to_possible_value().and_then(|value| value.get_help().cloned()).unwrap_or_default();
        println!("\n{help}");
        match workload {
            Workload::Calls => local::calls()?,
            Workload::Growth => local::growth()?,
            Workload::Week => local::week()?,
            Workload::Swaps => workloads::swaps().await?,
            _ => compare(*workload, runs).await?,
        }
    }
    Ok(())
}

async fn compare(workload: Workload, runs: u8) -> Result<()> {
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        ours.push(workload.run(Contender::Jobwright).await?);
        stock.push(workload.run(Contender::Stock).await?);
    }
    println!("  {:44} {:>10} {:>10} {:>7}", format!("median of {runs}"), "Jobwright", "stock", "ratio");
    for (position, (name, _)) in ours.first().into_iter().flatten().enumerate() {
        let [ours, stock] =
            [&ours, &stock].map(|runs: &Vec<Figures>| quantile(runs.iter().map(|run| run[position].1), 0.5));
        println!("  {name:44} {ours:10.2} {stock:10.2} {:7.2}", ours / stock);
    }
    Ok(())
}

fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(((values.len() as f64 * share).ceil() as usize).saturating_sub(1)).copied().unwrap_or(f64::NAN)
}
