//! The core, run by wasmtime.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use jobwright_driver::{Call, Core, CoreError, ObjectRef};
use jobwright_terminal::Problem;
use jobwright_wit::{Decision, ExplainInput};
use wasmparser::{Parser, Payload};

use crate::artifact::{Artifact, Provenance};
use crate::compiled::Compiled;
use crate::digest::Digest;
use crate::interface::Bindings;
use crate::limits::Limits;

const INTERFACE: &str = "jobwright:core/decide@";
/// An error's text ends up in an event and a log line.
const MAX_ERROR_CHARS: usize = 512;

/// A compiled core. Each call gets a fresh instance, so clones may be used from any thread.
#[derive(Clone)]
pub struct WasmCore(Arc<Loaded>);

struct Loaded {
    digest: Digest,
    provenance: Provenance,
    compiled: Compiled,
    interface: String,
    bindings: Bindings,
}

impl WasmCore {
    /// Compiled and metered as any other core is, which is how the controller runs it.
    pub fn embedded() -> anyhow::Result<Self> {
        Self::compile(&Artifact::embedded_core()?).context("the embedded core")
    }

    pub fn from_file(path: &Path) -> anyhow::Result<Self> {
        Self::compile(&Artifact::read(path)?).with_context(|| path.display().to_string())
    }

    /// Checks that the component imports nothing and implements a known version of the interface.
    pub fn compile(artifact: &Artifact) -> Result<Self, Problem> {
        Self::bind(artifact, Compiled::new(artifact)?)
    }

    pub fn bind(artifact: &Artifact, compiled: Compiled) -> Result<Self, Problem> {
        let exports = compiled.exports();
        let Some(interface) = exports.iter().find_map(|name| name.strip_prefix(INTERFACE)) else {
            return Err(Problem::new(format!("the component is not a core: it does not export {INTERFACE}…"))
                .help("build it for the world in wit/core.wit"));
        };
        let bindings = Bindings::new(&compiled, interface)?;
        let (digest, provenance) = (artifact.digest().clone(), artifact.provenance().clone());
        Ok(Self(Arc::new(Loaded { digest, provenance, compiled, interface: interface.into(), bindings })))
    }

    pub fn digest(&self) -> &Digest {
        &self.0.digest
    }

    pub fn provenance(&self) -> &Provenance {
        &self.0.provenance
    }

    /// The version of the interface that it was built for.
    pub fn interface(&self) -> &str {
        &self.0.interface
    }

    /// The same of a core that has not been compiled, which takes far less time.
    pub fn interface_of(artifact: &Artifact) -> Option<&str> {
        let sections = Parser::new(0).parse_all(artifact.wasm()).filter_map(|payload| match payload {
            Ok(Payload::ComponentExportSection(exports)) => Some(exports),
            _ => None,
        });
        // A component's own exports follow those of the components inside it.
        sections.flatten().flatten().filter_map(|export| export.name.name.strip_prefix(INTERFACE)).last()
    }

    pub fn has_gate(&self) -> bool {
        !matches!(self.0.bindings, Bindings::V0_1(_))
    }

    /// [`Core::decide`], without the need for exclusive access.
    pub fn call(&self, call: &Call) -> Result<Decision, CoreError> {
        self.0.compiled.run(Limits::for_call(call), |store| self.0.bindings.decide(store, call))?.map_err(rejected)
    }
}

impl PartialEq for WasmCore {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl Core for WasmCore {
    fn decide(&mut self, _: &ObjectRef, call: &Call) -> Result<Decision, CoreError> {
        self.call(call)
    }

    fn explain(&mut self, input: &ExplainInput) -> Result<String, CoreError> {
        let limits = Limits::for_explanation(input);
        self.0.compiled.run(limits, |store| self.0.bindings.explain(store, input))?.map_err(rejected)
    }
}

/// The error for a core that blames its input.
pub fn rejected(reason: String) -> CoreError {
    CoreError::Rejected(reason.chars().take(MAX_ERROR_CHARS).collect())
}
