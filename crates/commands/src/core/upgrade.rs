//! `jobwright core upgrade` and `jobwright core rollback`

use std::io::Write;
use std::time::Duration;

use jobwright_rollout::home::{ConfigMapStore, RolloutOutcome, Stage, Status, WANTED, Wanted};
use jobwright_rollout::plugins::Namespaces;
use jobwright_rollout::source::Source;
use jobwright_sandbox::WasmCore;
use jobwright_terminal::{DIM, Problem, stdout};

use super::change::{ConfigMapUpdate, WriteFlags, source_or_file};
use super::controller::{self, await_status};
use super::status::{describe, print_outcome, print_step};
use crate::exit::Exit;

/// For the stages that take no set time.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobwright core upgrade core.wasm
  jobwright core upgrade core.wasm --first-in staging --probation 10m
  jobwright core upgrade core.wasm --dry-run -o yaml > core.yaml
  jobwright core upgrade embedded")]
pub struct Args {
    /// A file, oci://HOST/NAME@sha256:…, the sha256:… of a stored core, or `embedded` for the controller's own
    #[arg(value_hint = clap::ValueHint::FilePath)]
    core: String,

    /// Promote it even if it would create, delete or finish other things than the active core
    #[arg(long)]
    accept_changes: bool,

    /// Run it in these namespaces alone, for the probation time, before the others
    #[arg(long, value_name = "NAMESPACE,…")]
    first_in: Option<Namespaces>,

    /// How long it runs on live inputs without effect [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = Wanted::parse_duration)]
    shadow: Option<Duration>,

    /// How long a fault of it brings the last good core back [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = Wanted::parse_duration)]
    probation: Option<Duration>,

    /// Try it even if it was rejected before
    #[arg(long)]
    retry: bool,

    #[command(flatten)]
    flags: ApplyFlags,
}

#[derive(clap::Args)]
pub struct RollbackArgs {
    /// Go back even if the last good core has no start gate, and so starts the Jobs that are held
    #[arg(long)]
    accept_changes: bool,

    #[command(flatten)]
    flags: ApplyFlags,
}

#[derive(clap::Args)]
struct ApplyFlags {
    /// Ask for the change, and do not wait for its outcome
    #[arg(long)]
    no_wait: bool,

    /// How long to wait [default: the stages' times and 3m]
    #[arg(long, value_name = "DURATION", value_parser = Wanted::parse_duration, conflicts_with = "no_wait")]
    timeout: Option<Duration>,

    #[command(flatten)]
    write: WriteFlags,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    let (core, upload) = source_or_file(&args.core, |artifact| WasmCore::compile(artifact).map(drop))?;
    let wanted = Wanted {
        core,
        accept_changes: args.accept_changes,
        first_in: args.first_in,
        shadow: args.shadow.unwrap_or(Wanted::SHADOW),
        probation: args.probation.unwrap_or(Wanted::PROBATION),
        retry: args.retry,
    };
    let (change, flags) = (ConfigMapUpdate::new(WANTED, wanted.data(), upload), args.flags);
    if flags.write.dry_run.is_set {
        return flags.write.print(&change, flags.write.controller.namespace()?);
    }
    let store = flags.write.controller.connect().await?;
    if !flags.no_wait {
        controller::status(&store).await?;
    }
    flags.carry_out(&store, change, &wanted).await
}

/// The controller returns to the last good core with no trial.
pub async fn roll_back(RollbackArgs { accept_changes, flags }: RollbackArgs) -> anyhow::Result<Exit> {
    let store = flags.write.controller.connect().await?;
    let core = rollback_target(&controller::status(&store).await?)?;
    let wanted = Wanted { accept_changes, shadow: Duration::ZERO, probation: Duration::ZERO, ..Wanted::new(core) };
    let change = ConfigMapUpdate {
        lasting: Some(&["core", "acceptChanges"]),
        ..ConfigMapUpdate::new(WANTED, wanted.data(), None)
    };
    if flags.write.dry_run.is_set {
        return flags.write.print(&change, store.namespace());
    }
    flags.carry_out(&store, change, &wanted).await
}

/// By digest, so that it takes no registry.
fn rollback_target(status: &Status) -> Result<Source, Problem> {
    let is_pending = status.upgrade.as_ref().is_some_and(|upgrade| {
        let candidate = upgrade.candidate.as_ref().map(|candidate| &candidate.digest);
        let is_last_good = status.last_good.as_ref().is_some_and(|last_good| candidate == Some(&last_good.digest));
        // To call off a rollback that is under way would be to ask for the bad core.
        let is_going_back = is_last_good && matches!(upgrade.outcome, None | Some(RolloutOutcome::Blocked));
        candidate != Some(&status.active.digest) && !is_going_back
    });
    let core = if is_pending { Some(&status.active) } else { status.last_good.as_ref() };
    let core = core.ok_or_else(|| {
        Problem::new("there is no earlier core to return to").help("`jobwright core upgrade` takes any core")
    })?;
    Ok(if core.digest == status.embedded.digest { Source::Embedded } else { Source::Stored(core.digest.clone()) })
}

impl ApplyFlags {
    async fn carry_out(
        &self,
        store: &ConfigMapStore,
        change: ConfigMapUpdate,
        wanted: &Wanted,
    ) -> anyhow::Result<Exit> {
        let request = change.apply(store, &self.write.force).await?;
        let mut out = stdout();
        writeln!(out, "Asked for core {}", wanted.core)?;
        if self.no_wait {
            return Ok(Exit::Success);
        }
        let (mut shown, mut announced, mut was_taken_up) = (0, None, false);
        let timeout = self.timeout.unwrap_or(wanted.shadow + 2 * wanted.probation + PATIENCE);
        let exit = await_status(store, timeout, |status| {
            let Some(upgrade) = status.upgrade.as_ref().filter(|upgrade| upgrade.request.starts_with(&request)) else {
                let problem = Problem::new("another core was asked for meanwhile").help("see `jobwright core status`");
                return if was_taken_up { Err(problem.into()) } else { Ok(None) };
            };
            was_taken_up = true;
            upgrade.passed.iter().skip(shown).try_for_each(|step| print_step(&mut out, step))?;
            shown = upgrade.passed.len();
            let Some(outcome) = upgrade.outcome else {
                let is_long = matches!(upgrade.stage, Stage::Canary | Stage::Probation) && !wanted.probation.is_zero();
                if is_long && announced.replace(upgrade.stage) != Some(upgrade.stage) {
                    let (stage, time) = (upgrade.stage.name(), Wanted::show_duration(wanted.probation));
                    writeln!(out, "  {DIM}...   {stage:<10} watching for {time}; this goes on if you leave{DIM:#}")?;
                }
                return Ok(None);
            };
            print_outcome(&mut out, upgrade)?;
            writeln!(out, "Running: {}", describe(&status.active))?;
            Ok(Some(if outcome == RolloutOutcome::Active { Exit::Success } else { Exit::Finding }))
        });
        if let Some(exit) = exit.await? {
            return Ok(exit);
        }
        let state = if was_taken_up { "The upgrade goes on" } else { "No leader has taken the upgrade up yet" };
        writeln!(out, "{state}. `jobwright core status` shows how far it is.")?;
        Ok(Exit::Timeout)
    }
}

#[cfg(test)]
mod tests {
    use jobwright_rollout::home::{Entry, Upgrade};
    use jobwright_sandbox::Digest;

    use super::*;

    fn entry(name: &str) -> Entry {
        let digest = Digest::of(name.as_bytes());
        Entry { source: Source::Stored(digest.clone()), digest, version: None }
    }

    #[test]
    fn a_rollback_calls_off_an_upgrade_but_not_another_rollback() {
        let way_back_from = |candidate, outcome| {
            let upgrade = Upgrade {
                request: String::new(),
                candidate: Some(entry(candidate)),
                passed: Vec::new(),
                stage: Stage::Compile,
                outcome,
                reason: String::new(),
                findings: Default::default(),
            };
            let (active, last_good, upgrade) = (entry("active"), Some(entry("good")), Some(upgrade));
            rollback_target(&Status { active, last_good, upgrade, ..Status::new(entry("embedded")) })
        };
        assert_eq!(way_back_from("active", Some(RolloutOutcome::Active)), Ok(entry("good").source));
        assert_eq!(way_back_from("next", None), Ok(entry("active").source));
        assert_eq!(way_back_from("good", None), Ok(entry("good").source));
        assert_eq!(way_back_from("good", Some(RolloutOutcome::Unavailable)), Ok(entry("active").source));
    }
}
