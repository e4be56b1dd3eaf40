//! The custom section in which a component says what it was built from.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};

use crate::{
    component::Crate,
    program,
    toolchain::{TARGET, Toolchain},
    workspace,
};

const SECTION: &str = "jobwright";
/// The tables of the workspace's manifest that bear on a component's bytes.
const SHARED_TABLES: [&str; 3] = ["[workspace.package]", "[profile.release", "[profile.core"];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub format: u32,
    /// Jobwright's version.
    pub version: String,
    /// See [`source_hash`].
    pub source: String,
    pub rustc: String,
}

impl Stamp {
    pub fn new(source: String, toolchain: &Toolchain) -> Self {
        Self { format: 1, version: env!("CARGO_PKG_VERSION").into(), source, rustc: toolchain.release.clone() }
    }

    pub fn append_to(&self, component: &mut Vec<u8>) -> Result<()> {
        CustomSection { name: SECTION.into(), data: serde_json::to_vec(self)?.into() }.append_to_component(component);
        Ok(())
    }

    pub fn read(component: &[u8]) -> Option<Self> {
        Parser::new(0).parse_all(component).map_while(Result::ok).find_map(|payload| match payload {
            Payload::CustomSection(section) if section.name() == SECTION => serde_json::from_slice(section.data()).ok(),
            _ => None,
        })
    }
}

/// A hash of a crate's files, those of the workspace crates that it uses, and the versions and features of the rest.
pub fn source_hash(krate: Crate) -> Result<String> {
    let mut tree = workspace::cargo();
    tree.args(["tree", "--color=never", "--prefix=none", "--no-dedupe", "--edges=normal,build", "--format={p}|{f}"]);
    let tree = program::read(tree.args(["--target", TARGET]).args(krate.selection()))?;
    hash_tree(workspace::root(), &tree)
}

fn hash_tree(root: &Path, tree: &str) -> Result<String> {
    let mut hasher = Sha256::new();
    let mut add = |part: &[u8]| {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    };
    let local = format!("({}/", root.display());
    let mut files = BTreeSet::new();
    for line in tree.lines().collect::<BTreeSet<_>>() {
        add(line.replace(&local, "(").as_bytes());
        if let Some((folder, _)) = line.split_once(&local).and_then(|(_, rest)| rest.split_once(")|")) {
            collect_sources(root, Path::new(folder), &mut files)?;
        }
    }
    for file in files {
        add(file.as_os_str().as_encoded_bytes());
        add(&fs::read(root.join(&file)).with_context(|| format!("cannot read {}", file.display()))?);
    }
    let mut shared = false;
    for line in fs::read_to_string(root.join("Cargo.toml"))?.lines() {
        if line.starts_with('[') {
            shared = SHARED_TABLES.iter().any(|table| line.starts_with(table));
        }
        if shared && !line.is_empty() && !line.starts_with('#') {
            add(line.as_bytes());
        }
    }
    Ok(hex(&hasher.finalize()))
}

/// Leaves out what tests, editors and file managers drop into a crate.
fn collect_sources(root: &Path, folder: &Path, files: &mut BTreeSet<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(root.join(folder)).with_context(|| format!("cannot list {}", folder.display()))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let aside = ["snapshots", "proptest-regressions", "target"].contains(&name.as_str());
        if aside || name.starts_with(['.', '#']) || name.ends_with('~') {
            continue;
        }
        if entry.file_type()?.is_dir() {
            collect_sources(root, &folder.join(name), files)?;
        } else {
            files.insert(folder.join(name));
        }
    }
    Ok(())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANIFEST: &str = "[workspace.dependencies]\ntokio = \"1\"\n[profile.core]\nlto = true\n";

    /// The hash of a small checkout in a new place, with `changes` made to it.
    fn hash(dependency: &str, changes: &[(&str, &str)]) -> String {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [("Cargo.toml", MANIFEST), ("guest/src/lib.rs", "fn a() {}")].iter().chain(changes) {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        hash_tree(root.path(), &format!("guest v0.1.0 ({}/guest)|export\n{dependency}\n", root.path().display()))
            .unwrap()
    }

    #[test]
    fn the_hash_follows_sources_dependencies_and_the_profile() {
        let plain = hash("serde v1.0.1|std", &[]);
        assert_ne!(plain, hash("serde v1.0.2|std", &[]));
        assert_ne!(plain, hash("serde v1.0.1|std,rc", &[]));
        assert_ne!(plain, hash("serde v1.0.1|std", &[("guest/src/lib.rs", "fn b() {}")]));
        assert_ne!(plain, hash("serde v1.0.1|std", &[("guest/src/new.rs", "")]));
        assert_ne!(plain, hash("serde v1.0.1|std", &[("Cargo.toml", &MANIFEST.replace("true", "false"))]));
    }

    #[test]
    fn the_hash_ignores_the_place_other_crates_and_litter() {
        let elsewhere = MANIFEST.replace("tokio", "hyper");
        let changes = [
            ("Cargo.toml", elsewhere.as_str()),
            ("host/src/lib.rs", ""),
            ("guest/.DS_Store", ""),
            ("guest/src/snapshots/a.snap.new", ""),
        ];
        assert_eq!(hash("serde v1.0.1|std", &[]), hash("serde v1.0.1|std", &changes));
    }

    #[test]
    fn a_stamp_is_read_back() {
        let mut component = wasm_encoder::Component::new().finish();
        assert_eq!(Stamp::read(&component), None);
        let stamp = Stamp { format: 1, version: "0.1.0".into(), source: "ab".into(), rustc: "1.96.0".into() };
        stamp.append_to(&mut component).unwrap();
        assert_eq!(Stamp::read(&component), Some(stamp));
    }
}
