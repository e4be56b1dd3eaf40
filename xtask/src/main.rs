//! Builds, tests and demonstrates Jobwright, and installs what that takes.

mod cache;
mod component;
mod conda;
mod dist;
mod embedded;
mod playground;
mod plugins;
mod program;
mod stamp;
mod toolchain;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, tests and demonstrates Jobwright")]
enum Task {
    /// Rebuild the embedded core, host/core.wasm.gz, if its source has changed
    Core {
        /// Change nothing; fail if the core is stale, or is not what the pinned toolchain builds
        #[arg(long)]
        check: bool,
        /// Rebuild in any case, with the pinned toolchain
        #[arg(long, conflicts_with = "check")]
        pinned: bool,
    },
    /// Build the policy plugins and the example core into target/components
    Components,
    /// Build the playground and serve it on loopback
    Playground(playground::Args),
    /// Render deploy/manifests from the Helm chart
    Manifests(dist::ManifestArgs),
    /// Build the release archive into target/dist
    Dist(dist::Args),
}

fn main() -> ExitCode {
    let done = match Task::parse() {
        Task::Core { check: true, .. } => embedded::check(),
        Task::Core { pinned: true, .. } => embedded::rebuild_pinned(),
        Task::Core { .. } => embedded::refresh(),
        Task::Components => plugins::build(),
        Task::Playground(args) => playground::run(&args),
        Task::Manifests(args) => dist::manifests(&args),
        Task::Dist(args) => dist::run(&args),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
