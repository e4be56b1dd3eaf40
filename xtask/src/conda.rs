//! Installs programs from conda-forge.

use std::{path::PathBuf, process::Command};

use anyhow::{Context, Result};

use crate::{cache::Cache, program};

/// Installs `packages` as the cache's entry `name`, and gives the environment's root.
pub fn install(cache: &Cache, name: &str, packages: &[String]) -> Result<PathBuf> {
    let client = ["micromamba", "mamba", "conda"].into_iter().find_map(program::on_path);
    let client = client.context("none of micromamba, mamba and conda is on PATH")?;
    cache.ensure(name, |folder| {
        let mut create = Command::new(client);
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        create.arg(folder).args(packages);
        let doing = format!("Installing {} from conda-forge in {}", packages.join(", "), folder.display());
        program::read_patiently(&doing, &mut create).map(drop)
    })
}
