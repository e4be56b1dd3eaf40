//! Installs helm and promtool.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::{cache::Cache, conda, program};

const HELM_VERSION: &str = "4.2.0";

/// A folder with both, for the `PATH` of the tests.
pub fn tools() -> Result<PathBuf> {
    let cache = Cache::of_user()?;
    let programs = [("helm", helm()?), ("promtool", promtool(&cache)?)];
    let folder = cache.ensure("deploy-tools", |folder| Ok(fs::create_dir(folder)?))?;
    for (name, program) in programs {
        let link = folder.join(name);
        if program != link && link.read_link().ok().as_ref() != Some(&program) {
            let _ = fs::remove_file(&link);
            symlink(program, &link).with_context(|| format!("cannot create {}", link.display()))?;
        }
    }
    Ok(folder)
}

pub fn helm() -> Result<PathBuf> {
    if let Some(helm) = program::on_path("helm") {
        return Ok(helm);
    }
    let packages = [format!("kubernetes-helm={HELM_VERSION}")];
    let root = conda::install(&Cache::of_user()?, &format!("helm-{HELM_VERSION}"), &packages);
    Ok(root.context("cannot install helm; put it on PATH")?.join("bin/helm"))
}

/// conda-forge's Prometheus comes without it.
fn promtool(cache: &Cache) -> Result<PathBuf> {
    if let Some(promtool) = program::on_path("promtool") {
        return Ok(promtool);
    }
    let root = cache.ensure("promtool", unpack_promtool);
    Ok(root.context("cannot install promtool; put it on PATH (it comes with Prometheus)")?.join("usr/bin/promtool"))
}

/// From Debian's or Ubuntu's package, with package lists of its own, so that it needs no root and installs no service.
fn unpack_promtool(folder: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    fs::create_dir(work.path().join("partial"))?;
    let apt = |arguments: &[&str]| {
        let mut apt = Command::new("apt-get");
        for setting in ["Dir::State::Lists", "Dir::Cache"] {
            apt.arg("-o").arg(format!("{setting}={}", work.path().display()));
        }
        apt.args(arguments).current_dir(work.path());
        apt
    };
    program::read_patiently(&format!("Installing promtool in {}", folder.display()), &mut apt(&["update"]))?;
    // Older releases have no package for it alone.
    program::read(&mut apt(&["download", "promtool"]))
        .or_else(|_| program::read(&mut apt(&["download", "prometheus"])))?;
    let mut files = fs::read_dir(work.path())?.flatten().map(|entry| entry.path());
    let package =
        files.find(|file| file.extension().is_some_and(|it| it == "deb")).context("apt-get gave no package")?;
    program::read(Command::new("dpkg-deb").arg("--extract").arg(package).arg(folder)).map(drop)
}
