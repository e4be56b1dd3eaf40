//! PLACEHOLDER: the seam between the controller's loop and the cores. The signatures stay.

use jobwright_driver::{Core, Driver, Instant, NoPlugins, Notice, Plugins};
use prometheus_client::registry::Registry;

use crate::cluster::Cluster;
use crate::sandbox::WasmCore;

/// Flattened into the flags of `jobwright run`.
#[derive(clap::Args)]
pub struct Flags {
    /// Run this core instead of the embedded one
    #[arg(long, value_name = "FILE")]
    core: Option<std::path::PathBuf>,
}

pub struct Cores(WasmCore, NoPlugins);

impl Cores {
    /// `home` is the controller's own namespace, which may not exist.
    pub async fn start(_: &Cluster, _home: &str, flags: &Flags, _: &mut Registry) -> anyhow::Result<Self> {
        Ok(Self(flags.core.as_deref().map_or_else(WasmCore::embedded, WasmCore::from_file)?, NoPlugins))
    }

    /// What `Driver::step` takes.
    pub fn parts(&mut self) -> (&mut dyn Core, &mut dyn Plugins) {
        (&mut self.0, &mut self.1)
    }

    /// Resolves when `tend` has something to do. It may be cancelled at any point.
    pub async fn changed(&mut self) {
        std::future::pending().await
    }

    /// Called after every wake-up of the loop, between passes. Only a leader whose lease holds gives its driver.
    pub fn tend(&mut self, _now: Instant, _driver: Option<&mut Driver>) {}

    /// Called with each of the driver's notices.
    pub fn handle_notice(&mut self, _: &Notice) {}
}
