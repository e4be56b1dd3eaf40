//! Builds a crate of the workspace as a WebAssembly module or component.
//!
//! The bytes depend on the source and the toolchain, but not on where the checkout is, on cargo settings in the
//! folders above it, or on the caller's environment.

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result};
use wit_component::ComponentEncoder;

use crate::{
    program,
    toolchain::{TARGET, Toolchain},
    workspace,
};

/// A library crate to build for WebAssembly.
#[derive(Clone, Copy)]
pub struct Crate<'a> {
    pub package: &'a str,
    pub features: &'a [&'a str],
}

impl Crate<'_> {
    /// Builds it as a component, of the world that its bindings name.
    pub fn component(&self, toolchain: &Toolchain) -> Result<Vec<u8>> {
        let module = self.module(toolchain)?;
        (ComponentEncoder::default().validate(true).module(&module))
            .and_then(|encoder| encoder.encode())
            .with_context(|| format!("cannot make a component of {}", self.package))
    }

    /// Builds it as a plain module.
    pub fn module(&self, toolchain: &Toolchain) -> Result<Vec<u8>> {
        let folder = workspace::root().join("target/wasm");
        let mut cargo = toolchain.cargo();
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(shapes_the_build) {
                cargo.env_remove(name);
            }
        }
        // Cargo reads settings from the folders above the one it runs in, and there are none above this one.
        cargo.current_dir("/");
        cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", remapped_paths(toolchain).join("\x1f"));
        cargo.args(["rustc", "--lib", "--crate-type", "cdylib", "--profile", "core", "--target", TARGET]);
        cargo.arg("--manifest-path").arg(workspace::root().join("Cargo.toml"));
        program::run(cargo.args(self.selection()))?;

        let module = folder.join(TARGET).join("core").join(format!("{}.wasm", self.package.replace('-', "_")));
        fs::read(&module).with_context(|| format!("cannot read {}", module.display()))
    }

    /// The arguments that select it for cargo.
    pub fn selection(&self) -> [String; 2] {
        [format!("--package={}", self.package), format!("--features={}", self.features.join(","))]
    }
}

fn shapes_the_build(variable: &str) -> bool {
    let prefixes = ["CARGO_PROFILE_", "CARGO_BUILD_", "CARGO_TARGET_", "CARGO_INCREMENTAL", "RUSTFLAGS", "RUSTC_"];
    prefixes.iter().any(|prefix| variable.starts_with(prefix)) && variable != "CARGO_BUILD_JOBS"
}

/// Panic messages hold source paths. Cargo already makes those of the workspace relative.
fn remapped_paths(toolchain: &Toolchain) -> Vec<String> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let mut remaps: Vec<_> = registries.into_iter().flatten().flatten().map(|at| (at.path(), "/deps".into())).collect();
    remaps.sort();
    // With rust-src installed, the standard library's paths would point into it.
    remaps.push((toolchain.sysroot.join("lib/rustlib/src/rust"), format!("/rustc/{}", toolchain.commit)));
    remaps.iter().map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display())).collect()
}
