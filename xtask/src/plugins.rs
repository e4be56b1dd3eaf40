//! Builds the policy plugins and the example core.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};

use crate::{
    component::Crate,
    stamp::{Stamp, source_hash},
    toolchain::{Release, Toolchain},
    workspace,
};

const PACKAGES: [&str; 4] = ["blackout", "circuit-breaker", "failure-by-reason", "stale-counter"];

/// Writes each as `target/components/NAME.wasm`, unless that was built from the same source.
pub fn build() -> Result<()> {
    fs::create_dir_all(folder()).with_context(|| format!("cannot create {}", folder().display()))?;
    for package in PACKAGES {
        let (krate, file) = (Crate { package, features: &[] }, folder().join(format!("{package}.wasm")));
        let source = source_hash(krate)?;
        if fs::read(&file).ok().and_then(|built| Stamp::read(&built)).is_some_and(|stamp| stamp.source == source) {
            continue;
        }
        let toolchain = Toolchain::find(Release::Any)?;
        let mut component = krate.component(&toolchain)?;
        Stamp::new(source, &toolchain).append_to(&mut component)?;
        fs::write(&file, &component).with_context(|| format!("cannot write {}", file.display()))?;
        eprintln!("Built target/components/{package}.wasm: {} KiB", component.len() >> 10);
    }
    Ok(())
}

fn folder() -> PathBuf {
    workspace::root().join("target/components")
}
