//! Runs the targets of `fuzz/` under cargo-fuzz.

use std::fs;
use std::process::Command;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::cache::Cache;
use crate::{program, workspace};

const CARGO_FUZZ: &str = "0.13.2";
const TARGETS: [&str; 6] = ["cron", "durations", "index_sets", "records", "scenarios", "guard"];

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_values = TARGETS, value_parser = PossibleValuesParser::new(TARGETS))]
    targets: Vec<String>,
    /// For each target
    #[arg(long, default_value_t = 60)]
    seconds: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let tools = Cache::of_user()?.ensure(&format!("cargo-fuzz-{CARGO_FUZZ}"), |folder| {
        program::run(
            workspace::cargo()
                .args(["install", "--locked", "--debug", "cargo-fuzz", "--version", CARGO_FUZZ, "--root"])
                .arg(folder),
        )
    })?;
    for target in &args.targets {
        let corpus = workspace::built(&format!("fuzz/{target}"));
        fs::create_dir_all(&corpus)?;
        let seeds = fs::read_to_string(workspace::root().join(format!("fuzz/seeds/{target}.txt")))?;
        for (number, seed) in seeds.lines().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
        // The code under test has no `unsafe`, and without a sanitizer a stable toolchain will do.
        let mut fuzz = Command::new(tools.join("bin/cargo-fuzz"));
        fuzz.current_dir(workspace::root()).args(["run", "--sanitizer", "none", "--features", "libfuzzer", target]);
        fuzz.arg(corpus).args((target == "scenarios").then_some("tests/scenarios"));
        program::run(fuzz.args(["--", "-timeout=5", "-max_len=4096", &format!("-max_total_time={}", args.seconds)]))?;
    }
    Ok(())
}
