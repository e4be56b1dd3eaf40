//! Builds the release archive.

use std::{
    env::consts::{ARCH, OS},
    fs::{self, File},
    io::Read,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use sha2::{Digest, Sha256};

use crate::{embedded::PLUGINS, playground, plugins, program, stamp::hex, workspace};

const COMPLETIONS: [(&str, &str); 3] = [("bash", "jobwright.bash"), ("zsh", "_jobwright"), ("fish", "jobwright.fish")];
const FROM_CHECKOUT: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE", "docs", "deploy"];

#[derive(clap::Args)]
pub struct Args {
    /// Pack this binary, instead of making a release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let root = workspace::root();
    let binary = args.binary.clone().map_or_else(release_build, Ok)?;
    let name = format!("jobwright-{}-{OS}-{ARCH}", env!("CARGO_PKG_VERSION"));
    let stage = tempfile::tempdir()?;
    let top = stage.path().join(&name);

    let staged = top.join("bin/jobwright");
    copy(&binary, &staged)?;
    symlink("jobwright", top.join("bin/kubectl-jobwright"))?;
    fs::create_dir(top.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(
            top.join("completions").join(file),
            program::read(Command::new(&staged).args(["completions", shell]))?,
        )?;
    }
    let mut core = Vec::new();
    GzDecoder::new(File::open(root.join("host/core.wasm.gz"))?).read_to_end(&mut core)?;
    fs::write(top.join("core.wasm"), core)?;
    for path in FROM_CHECKOUT {
        copy(&root.join(path), &top.join(path))?;
    }
    plugins::build()?;
    for plugin in PLUGINS.map(|name| format!("{name}.wasm")) {
        copy(&root.join("target/components").join(&plugin), &top.join("plugins").join(&plugin))?;
    }
    copy(&playground::build()?, &top.join("playground"))?;
    fs::write(top.join("SHA256SUMS"), checksums(&top, &files(&top)?)?)?;

    let folder = root.join("target/dist");
    let archive = folder.join(format!("{name}.tar.gz"));
    fs::create_dir_all(&folder)?;
    pack(&top, &name, &archive).with_context(|| format!("cannot write {}", archive.display()))?;
    fs::write(archive.with_extension("gz.sha256"), checksums(&folder, std::slice::from_ref(&archive))?)?;
    println!("{}", archive.display());
    Ok(())
}

pub(super) fn release_build() -> Result<PathBuf> {
    let target = workspace::root().join("target");
    // The whole workspace is named, so that this is the very binary that the benchmarks measure.
    let build = ["build", "--profile", "shipped", "--locked", "--workspace", "--bin", "jobwright", "--target-dir"];
    program::run(workspace::cargo().args(build).arg(&target))?;
    Ok(target.join("shipped/jobwright"))
}

/// Copies a file, or a folder with all that is in it.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return files(from)?.iter().try_for_each(|file| copy(file, &to.join(file.strip_prefix(from)?)));
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        found.extend(if path.is_dir() { files(&path)? } else { vec![path] });
    }
    found.sort();
    Ok(found)
}

/// As `sha256sum --check` reads them in `folder`.
fn checksums(folder: &Path, files: &[PathBuf]) -> Result<String> {
    let line = |file: &PathBuf| {
        let digest = hex(&Sha256::digest(fs::read(file)?));
        Ok(format!("{digest}  {}\n", file.strip_prefix(folder)?.display()))
    };
    files.iter().map(line).collect()
}

fn pack(top: &Path, name: &str, archive: &Path) -> Result<()> {
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(archive)?, Compression::default()));
    tar.mode(tar::HeaderMode::Deterministic);
    tar.follow_symlinks(false);
    for file in files(top)? {
        tar.append_path_with_name(&file, Path::new(name).join(file.strip_prefix(top)?))?;
    }
    tar.into_inner()?.finish()?;
    Ok(())
}
