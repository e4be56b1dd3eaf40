//! `jobwright plugin list`

use std::io::Write;

use jobwright_rollout::home::{Declaration, PluginStatus, RolloutOutcome};
use jobwright_rollout::plugins::Binding;
use jobwright_terminal::{BAD, BOLD, safe, stdout};
use serde_json::json;

use super::reach::{Census, Reach};
use super::uncalled::UncalledHooks;
use crate::core::controller::{self, ControllerArgs};
use crate::exit::Exit;
use crate::report::{Format, print_data};

#[derive(clap::Args)]
#[command(after_help = "It exits with 1 if a plugin does not run as it is declared.")]
pub struct Args {
    /// The format of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    controller: ControllerArgs,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    let store = args.controller.connect().await?;
    let status = controller::status(&store).await?;
    let plugins = &status.plugins;
    let census = if plugins.is_empty() { None } else { Census::take(&store, &status).await };
    let uncalled = UncalledHooks::find(&store, &status).await;
    if args.output != Format::Text {
        let mut report = json!({"version": 1, "plugins": plugins});
        for (name, status) in plugins {
            report["plugins"][name]["cronJobs"] = json!(reach(name, status, census.as_ref()));
            report["plugins"][name]["uncalledHooks"] = json!(uncalled.of(status));
        }
        print_data(&report, args.output)?;
    } else if plugins.is_empty() {
        writeln!(stdout(), "No plugin is loaded.")?;
    } else {
        plugins.iter().try_for_each(|(name, status)| print(name, status, census.as_ref(), uncalled))?;
    }
    Ok(if plugins.values().all(|status| runs_as_declared(status, uncalled)) { Exit::Success } else { Exit::Finding })
}

pub fn runs_as_declared(status: &PluginStatus, uncalled: UncalledHooks) -> bool {
    status.outcome == RolloutOutcome::Active && uncalled.of(status).is_empty()
}

fn binding(status: &PluginStatus) -> Option<Binding> {
    Declaration::read_binding(&status.active.as_ref()?.declaration).ok()
}

fn reach(name: &str, status: &PluginStatus, census: Option<&Census>) -> Option<Reach> {
    Some(census?.reach(name, &binding(status)?))
}

pub fn print(
    name: &str,
    status: &PluginStatus,
    census: Option<&Census>,
    uncalled: UncalledHooks,
) -> std::io::Result<()> {
    let mut out = stdout();
    let digest = status.active.as_ref().map_or("not loaded".into(), |active| active.digest.short());
    writeln!(out, "{BOLD}{}{BOLD:#} ({digest})", safe(name))?;
    let reach = reach(name, status, census);
    if let Some(active) = status.active.as_ref().filter(|active| !active.hooks.is_empty()) {
        writeln!(out, "  hooks       {}", safe(&active.hooks.join(", ")))?;
    }
    if let Some(binding) = binding(status) {
        writeln!(out, "  bound to    {}", binding.scope())?;
        if let Some(reach) = reach {
            writeln!(out, "  applies to  {}", reach.describe())?;
        }
        if let Some(verdicts) = &binding.on_failure {
            writeln!(out, "  on failure  {}", safe(verdicts))?;
        }
        for (key, value) in &binding.settings {
            writeln!(out, "  setting     {}={}", safe(key), safe(value))?;
        }
    }
    if status.outcome != RolloutOutcome::Active {
        writeln!(out, "  {BAD}The latest change is {}:{BAD:#} {}", status.outcome.name(), safe(&status.reason))?;
    }
    if let hooks @ [_, ..] = &uncalled.of(status)[..] {
        let way_out = "`jobwright core upgrade embedded` switches to one that does";
        let hooks = hooks.join(" or ");
        writeln!(out, "  {BAD}The active core is for interface 0.1, and calls no {hooks} hook:{BAD:#} {way_out}")?;
    }
    if let Some((reach, active)) = reach.zip(status.active.as_ref()) {
        reach.warn_if_none(name, &active.hooks);
    }
    Ok(())
}
