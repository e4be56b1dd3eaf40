//! `jobwright plugin`

mod advisers;
mod build;
mod candidate;
mod diff;
mod list;
mod load;
mod new;
mod reach;
mod uncalled;

pub(crate) use self::advisers::Advisers;
use crate::exit::Exit;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a Rust project for a new plugin
    New(new::Args),
    /// Build a Rust project into a plugin
    Build(build::Args),
    /// Show what loading a plugin would change in the cluster
    Diff(diff::Args),
    /// Load a plugin or a new version of it, and say what it is bound to
    Load(load::Args),
    /// Change some settings of a loaded plugin
    Set(load::SetArgs),
    /// Show the plugins and their bindings
    List(list::Args),
    /// Remove a plugin and its binding
    Unload(load::UnloadArgs),
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    match args.command {
        Command::New(args) => new::run(&args),
        Command::Build(args) => build::run(&args),
        Command::Diff(args) => diff::run(args).await,
        Command::Load(args) => load::run(args).await,
        Command::Set(args) => load::set(args).await,
        Command::List(args) => list::run(args).await,
        Command::Unload(args) => load::unload(args).await,
    }
}
