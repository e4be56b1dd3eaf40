//! A component's bytes, and what can be read from them without compiling.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use jobwright_terminal::Problem;
use serde::{Deserialize, Serialize};
use wasmparser::{Parser, Payload};

use crate::digest::Digest;

/// This file and the WIT files beside it are links, because a packaged crate cannot reach outside its folder.
const EMBEDDED_CORE: &[u8] = include_bytes!("../core.wasm.gz");
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const PROVENANCE_SECTION: &str = "jobwright";

/// What a component's builder says of it, in a custom section. Nothing vouches for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub version: Option<String>,
    /// A hash of the source.
    pub source: Option<String>,
    pub rustc: Option<String>,
}

/// A well-formed WebAssembly component of bounded size. It is never native code.
#[derive(Clone)]
pub struct Artifact {
    wasm: Arc<[u8]>,
    digest: Digest,
    provenance: Provenance,
}

impl Artifact {
    /// The largest component, uncompressed. One that holds a JavaScript engine takes about a third of it.
    pub const MAX_SIZE: usize = 32 << 20;

    /// The core that this binary was built with.
    pub fn embedded_core() -> Result<Self, Problem> {
        Self::new(EMBEDDED_CORE)
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes =
            File::open(path).and_then(read_bounded).with_context(|| format!("cannot read {}", path.display()))?;
        Self::new(&bytes).with_context(|| path.display().to_string())
    }

    /// Takes a component, gzipped or not.
    pub fn new(bytes: &[u8]) -> Result<Self, Problem> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Problem::new(format!("the component is truncated or damaged: {cause}")).help("build or download it again")
        };
        let wasm: Arc<[u8]> = if bytes.starts_with(GZIP_MAGIC) && bytes.len() <= Self::MAX_SIZE {
            read_bounded(GzDecoder::new(bytes)).map_err(|error| damaged(&error))?.into()
        } else {
            bytes.into()
        };
        if wasm.len() > Self::MAX_SIZE {
            return Err(Problem::new(format!("the component is larger than {} MiB", Self::MAX_SIZE >> 20))
                .help("build it in release mode, without debug information"));
        }
        if Parser::is_core_wasm(&wasm) {
            return Err(Problem::new("this is a plain WebAssembly module, not a component")
                .help("`wasm-tools component new` makes a component of it"));
        }
        if !Parser::is_component(&wasm) {
            return Err(Problem::new("this is not a WebAssembly component")
                .help("give a .wasm or .wasm.gz file; precompiled code is never loaded"));
        }
        let provenance = provenance(&wasm).map_err(|error| damaged(&error.message()))?;
        Ok(Self { digest: Digest::of(&wasm), wasm, provenance })
    }

    pub fn wasm(&self) -> &[u8] {
        &self.wasm
    }

    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    pub fn gzipped(&self) -> std::io::Result<Vec<u8>> {
        read_bounded(GzEncoder::new(self.wasm(), Compression::default()))
    }
}

/// Reads one byte past the limit at most, so that a small file cannot unpack to a huge one.
fn read_bounded(source: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(Artifact::MAX_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Walks every section, and so also finds out whether the file ends early.
fn provenance(wasm: &[u8]) -> wasmparser::Result<Provenance> {
    let mut provenance = Provenance::default();
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::CustomSection(section) = payload?
            && section.name() == PROVENANCE_SECTION
            // It ends up in status and logs.
            && section.data().len() <= 1024
        {
            provenance = serde_json::from_slice(section.data()).unwrap_or_default();
        }
    }
    Ok(provenance)
}
