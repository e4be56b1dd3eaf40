//! Finds or installs etcd, kube-apiserver and the programs that come with them.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::{cache::Cache, conda, envtest, program};

/// The release that the scenarios are compared with.
pub const KUBERNETES: &str = "1.34.3";
pub const ASSETS: &str = "KUBEBUILDER_ASSETS";

/// The folder that holds kube-apiserver. The other programs are in it too, or on `PATH`.
pub fn find() -> Result<PathBuf> {
    if let Some(folder) = env::var_os(ASSETS).filter(|folder| !folder.is_empty()).map(PathBuf::from) {
        ensure!(
            has_servers(&folder),
            "{} lacks etcd or kube-apiserver\n  help: mend or unset {ASSETS}",
            folder.display()
        );
        return Ok(std::path::absolute(folder)?);
    }
    let on_path = program::on_path("kube-apiserver").and_then(|server| server.parent().map(Path::to_owned));
    match on_path.filter(|folder| has_servers(folder)) {
        Some(folder) => Ok(folder),
        None => install(KUBERNETES),
    }
}

pub fn install(version: &str) -> Result<PathBuf> {
    let cache = Cache::of_user()?;
    let packages = [format!("kubernetes-server={version}"), format!("kubernetes-client={version}"), "etcd".into()];
    let conda = match conda::install(&cache, &format!("kubernetes-{version}"), &packages) {
        Ok(folder) => return Ok(folder.join("bin")),
        Err(error) => error,
    };
    let index = env::var("JOBWRIGHT_ENVTEST_INDEX").unwrap_or_else(|_| envtest::INDEX.into());
    match envtest::install(&cache, &index, version.rsplit_once('.').map_or(version, |(minor, _)| minor)) {
        Ok(folder) => Ok(folder),
        Err(envtest) => bail!(
            "etcd and kube-apiserver are not here, and could not be installed\n  from conda-forge: {conda:#}\n  \
             from the envtest archives: {envtest:#}\n  help: install micromamba, or set {ASSETS} to a folder with both"
        ),
    }
}

fn has_servers(folder: &Path) -> bool {
    folder.join("kube-apiserver").is_file() && (folder.join("etcd").is_file() || program::on_path("etcd").is_some())
}
