//! Composes the playground's engine with the embedded core, whose bytes go in unchanged.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use wasm_compose::graph::{Component, CompositionGraph, EncodeOptions};
use wasmparser::{Validator, WasmFeatures};

use crate::embedded;

const EXPORT: &str = "jobwright:core/decide@0.1.0";
const IMPORT: &str = "jobwright:playground/linked";

/// The engine's other imports, and its exports, become those of the whole.
pub fn with_embedded_core(engine: &Path, whole: &Path) -> Result<()> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let core = Component::from_bytes(&mut validator, "core", embedded::committed()?)?;
    let engine = Component::from_file(&mut validator, "engine", engine)?;
    let (export, ..) = core.export_by_name(EXPORT).with_context(|| format!("the core does not export {EXPORT}"))?;
    let (import, _) = engine.import_by_name(IMPORT).with_context(|| format!("the engine does not import {IMPORT}"))?;

    let mut graph = CompositionGraph::new();
    let [core, engine] = [core, engine].map(|part| graph.add_component(part).and_then(|id| graph.instantiate(id)));
    let (core, engine) = (core?, engine?);
    graph.connect(core, Some(export), engine, import)?;
    let bytes = graph.encode(EncodeOptions { define_components: true, export: Some(engine), validate: true })?;
    fs::write(whole, bytes).with_context(|| format!("cannot write {}", whole.display()))
}

pub fn assemble(text: &Path, module: &Path) -> Result<()> {
    fs::write(module, wat::parse_file(text)?).with_context(|| format!("cannot write {}", module.display()))
}
