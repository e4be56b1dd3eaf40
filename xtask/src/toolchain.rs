//! Finds or installs a Rust toolchain that can build for WebAssembly.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};

use crate::{cache::Cache, conda, program};

pub const TARGET: &str = "wasm32-unknown-unknown";
/// The release that builds the committed core.
pub const PINNED: &str = "1.96.0";
/// Other hosts build a core that works the same, but their procedural macros shift its bytes.
pub const HOST_IS_PINNED: bool = cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"));

const OVERRIDE: &str = "JOBWRIGHT_WASM_TOOLCHAIN";

#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    Any,
    Pinned,
}

pub struct Toolchain {
    pub sysroot: PathBuf,
    pub release: String,
    pub commit: String,
}

impl Toolchain {
    /// Takes the one named by `JOBWRIGHT_WASM_TOOLCHAIN`, else one that has the target, else installs one.
    pub fn find(wanted: Release) -> Result<Self> {
        if let Some(folder) = env::var_os(OVERRIDE).filter(|folder| !folder.is_empty()) {
            return Self::in_folder(Path::new(&folder), wanted).with_context(|| {
                format!("{OVERRIDE} must name a folder whose bin/rustc has the {TARGET} target, or be unset")
            });
        }
        let cache = Cache::of_user()?;
        let entry = format!("rust-{PINNED}");
        let present = (cache.find(&entry).and_then(|folder| Self::in_folder(&folder, wanted).ok()))
            .or_else(|| Self::inspect(|| rustup_run(PINNED), wanted).ok())
            .or_else(|| Self::inspect(|| Command::new("rustc"), wanted).ok());
        if let Some(toolchain) = present {
            return Ok(toolchain);
        }

        let rustup = match Self::from_rustup(wanted) {
            Ok(toolchain) => return Ok(toolchain),
            Err(error) => error,
        };
        let packages = [format!("rust={PINNED}"), format!("rust-std-{TARGET}={PINNED}")];
        match conda::install(&cache, &entry, &packages) {
            Ok(folder) => Self::in_folder(&folder, wanted),
            Err(conda) => bail!(
                "no Rust toolchain here builds for {TARGET}, and none could be installed\n  \
                 with rustup: {rustup:#}\n  from conda-forge: {conda:#}\n  \
                 help: install rustup or micromamba, or set {OVERRIDE} to a Rust {PINNED} that has the target"
            ),
        }
    }

    /// Whether it builds the very bytes that are committed.
    pub fn is_pinned(&self) -> bool {
        HOST_IS_PINNED && self.release == PINNED
    }

    pub fn cargo(&self) -> Command {
        let own = self.sysroot.join("bin/cargo");
        let mut cargo = Command::new(if own.is_file() { own } else { "cargo".into() });
        cargo.env("RUSTC", self.sysroot.join("bin/rustc"));
        cargo
    }

    fn from_rustup(wanted: Release) -> Result<Self> {
        let mut rustup = Command::new(program::on_path("rustup").context("it is not on PATH")?);
        if wanted == Release::Any {
            program::read_patiently(&format!("Asking rustup for {TARGET}"), rustup.args(["target", "add", TARGET]))?;
            return Self::inspect(|| Command::new("rustc"), wanted);
        }
        rustup.args(["toolchain", "install", PINNED, "--no-self-update", "--profile", "minimal", "--target", TARGET]);
        program::read_patiently(&format!("Asking rustup for Rust {PINNED} with {TARGET}"), &mut rustup)?;
        Self::inspect(|| rustup_run(PINNED), wanted)
    }

    fn in_folder(folder: &Path, wanted: Release) -> Result<Self> {
        Self::inspect(|| Command::new(folder.join("bin/rustc")), wanted)
    }

    fn inspect(rustc: impl Fn() -> Command, wanted: Release) -> Result<Self> {
        let sysroot = PathBuf::from(program::read(rustc().args(["--print", "sysroot"]))?.trim());
        ensure!(sysroot.join("lib/rustlib").join(TARGET).is_dir(), "{} lacks the target", sysroot.display());
        let version = program::read(rustc().arg("-vV"))?;
        let field = |name| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().to_owned();
        let (release, commit) = (field("release: "), field("commit-hash: "));
        ensure!(wanted == Release::Any || release == PINNED, "this takes Rust {PINNED}, and it is {release}");
        Ok(Self { sysroot, release, commit })
    }
}

fn rustup_run(release: &str) -> Command {
    let mut rustc = Command::new("rustup");
    rustc.args(["run", release, "rustc"]).env("RUSTUP_AUTO_INSTALL", "0");
    rustc
}
