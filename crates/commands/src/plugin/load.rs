//! `jobwright plugin load`, `set` and `unload`

use std::io::Write;
use std::time::Duration;

use jobwright_rollout::home::{ConfigMapStore, Data, Declaration, PLUGIN_PREFIX, Status, Wanted};
use jobwright_rollout::plugins::{check_name, parse_setting};
use jobwright_terminal::{Problem, aside, stdout};

use super::candidate::Candidate;
use super::list;
use super::reach::Census;
use super::uncalled::UncalledHooks;
use crate::core::change::{self, ConfigMapUpdate, WriteFlags};
use crate::core::controller::{self, await_status};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
With neither namespaces nor a selector, it applies only to objects that name it in the annotation \
jobwright.dev/plugins. Loading a name again replaces its whole binding.

Examples:
  jobwright plugin load blackout --namespaces '*' --set 'holidays=12-24..12-26 01-01'
  jobwright plugin load my-plugin.wasm -l tier=batch --set failures=5 --on-failure allow")]
pub struct Args {
    #[command(flatten)]
    candidate: Candidate,

    #[command(flatten)]
    flags: ApplyFlags,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobwright plugin set blackout freeze=2025-12-19T17:00..2026-01-05")]
pub struct SetArgs {
    /// The name under which it was loaded
    #[arg(value_parser = check_name)]
    name: String,

    /// The settings to add or change
    #[arg(value_name = "SETTING=VALUE", value_parser = parse_setting, required_unless_present = "unset")]
    settings: Vec<(String, String)>,

    /// A setting to remove. May be repeated
    #[arg(long, value_name = "SETTING")]
    unset: Vec<String>,

    #[command(flatten)]
    flags: ApplyFlags,
}

#[derive(clap::Args)]
pub struct UnloadArgs {
    /// The name under which it was loaded
    #[arg(value_parser = check_name)]
    name: String,

    #[command(flatten)]
    write: WriteFlags,
}

#[derive(clap::Args)]
struct ApplyFlags {
    /// Ask for the change, and do not wait for its outcome
    #[arg(long)]
    no_wait: bool,

    /// How long to wait
    #[arg(long, value_name = "DURATION", default_value = "3m", value_parser = Wanted::parse_duration)]
    timeout: Duration,

    #[command(flatten)]
    write: WriteFlags,
}

pub async fn run(Args { candidate, flags }: Args) -> anyhow::Result<Exit> {
    let (component, upload) = candidate.source()?;
    let hooks = upload.as_ref().map(|artifact| candidate.compile(artifact)).transpose()?.map(|plugin| plugin.hooks());
    let (name, binding) = (candidate.name(&component)?, candidate.binding());
    let change =
        ConfigMapUpdate::new(format!("{PLUGIN_PREFIX}{name}"), Declaration { component, binding }.data(), upload);
    if flags.write.dry_run.is_set {
        return flags.write.print(&change, flags.write.controller.namespace()?);
    }
    flags.carry_out(&flags.write.controller.connect().await?, &name, hooks, change).await
}

pub async fn set(SetArgs { name, settings, unset, flags }: SetArgs) -> anyhow::Result<Exit> {
    let (store, config_map) = (flags.write.controller.connect().await?, format!("{PLUGIN_PREFIX}{name}"));
    let data = store.get(&config_map).await?.and_then(|stored| stored.data).ok_or_else(|| unknown(&store, &name))?;
    let mut declaration = Declaration::read(&data)
        .map_err(|error| Problem::new(format!("ConfigMap {config_map}: {error}")).help("load the plugin again"))?;
    for key in unset {
        let removed = declaration.binding.settings.remove(&key);
        removed
            .ok_or_else(|| Problem::new(format!("{name} has no setting {key}")).help("see `jobwright plugin list`"))?;
    }
    declaration.binding.settings.extend(settings);
    let change = ConfigMapUpdate::new(config_map, declaration.data(), None);
    if flags.write.dry_run.is_set {
        return flags.write.print(&change, store.namespace());
    }
    flags.carry_out(&store, &name, None, change).await
}

pub async fn unload(UnloadArgs { name, write }: UnloadArgs) -> anyhow::Result<Exit> {
    let WriteFlags { force, dry_run, controller } = write;
    let config_map = format!("{PLUGIN_PREFIX}{name}");
    if dry_run.is_set {
        aside("note", "this would be deleted");
        return dry_run
            .print(&[ConfigMapStore::manifest(controller.namespace()?, &config_map, &Data::new())])
            .map(|()| Exit::Success);
    }
    let store = controller.connect().await?;
    if !change::delete(&store, &config_map, &force).await? {
        return Err(unknown(&store, &name).into());
    }
    writeln!(stdout(), "Unloaded {name}. CronJobs that name it in an annotation wait until that is removed.")?;
    Ok(Exit::Success)
}

fn unknown(store: &ConfigMapStore, name: &str) -> Problem {
    Problem::new(format!("there is no plugin {name} in {}", store.namespace())).help("see `jobwright plugin list`")
}

impl ApplyFlags {
    /// `hooks` are those of the plugin, if it is on this machine.
    async fn carry_out(
        &self,
        store: &ConfigMapStore,
        name: &str,
        hooks: Option<Vec<String>>,
        change: ConfigMapUpdate,
    ) -> anyhow::Result<Exit> {
        // With --no-wait no controller need have reported, and its status need not be readable.
        let reported =
            if self.no_wait { controller::status(store).await.ok() } else { Some(controller::status(store).await?) };
        let binding = Declaration::read_binding(&change.data).ok();
        let request = change.apply(store, &self.write.force).await?;
        let census = match &reported {
            Some(status) => Census::take(store, status).await,
            None => None,
        };
        if self.no_wait {
            writeln!(stdout(), "Asked for plugin {name}")?;
            if let Some(reach) = census.zip(binding).map(|(census, binding)| census.reach(name, &binding)) {
                writeln!(stdout(), "  applies to  {}", reach.describe())?;
                let loaded = || Some(reported?.plugins.remove(name)?.active?.hooks);
                reach.warn_if_none(name, &hooks.or_else(loaded).unwrap_or_default());
            }
            return Ok(Exit::Success);
        }
        let answer =
            |status: Status| Ok(status.plugins.get(name).is_some_and(|it| it.request == request).then_some(status));
        let Some(status) = await_status(store, self.timeout, answer).await? else {
            writeln!(stdout(), "No leader has loaded {name} yet. `jobwright plugin list` shows when one has.")?;
            return Ok(Exit::Timeout);
        };
        let (plugin, uncalled) = (&status.plugins[name], UncalledHooks::find(store, &status).await);
        list::print(name, plugin, census.as_ref(), uncalled)?;
        Ok(if list::runs_as_declared(plugin, uncalled) { Exit::Success } else { Exit::Finding })
    }
}
