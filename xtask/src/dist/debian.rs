//! Unpacks programs from Debian's or Ubuntu's packages, for what conda-forge lacks.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};

use crate::program;

/// Unpacks the first of `packages` that there is. With package lists of its own, it needs no root.
pub fn unpack(folder: &Path, packages: &[&str]) -> Result<()> {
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
    let names = packages.join(" or ");
    program::read_patiently(&format!("Unpacking {names} in {}", folder.display()), &mut apt(&["update"]))?;
    let mut download = Ok(String::new());
    for package in packages {
        download = program::read(&mut apt(&["download", package]));
        if download.is_ok() {
            break;
        }
    }
    download?;
    let mut files = fs::read_dir(work.path())?.flatten().map(|entry| entry.path());
    let package = files.find(|file| file.extension().is_some_and(|extension| extension == "deb"));
    let package = package.with_context(|| format!("apt-get did not download {names}"))?;
    program::read(Command::new("dpkg-deb").arg("--extract").arg(package).arg(folder)).map(drop)
}
