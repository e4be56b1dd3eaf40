//! A change to the controller's ConfigMaps: made in the cluster, or printed for Git.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use jobwright_rollout::home::{ConfigMapStore, Data, fingerprint};
use jobwright_rollout::source::Source;
use jobwright_sandbox::Artifact;
use jobwright_terminal::{Problem, stdout};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};

use super::chart;
use super::controller::ControllerArgs;
use crate::exit::Exit;
use crate::gitops::{self, Conflict, Force};
use crate::patch;
use crate::report::{self, print_data};

const ATTEMPT: &str = "attempt";
/// The keys that name the component, without which a declaration says nothing.
const REQUIRED: [&[&str]; 2] = [&["data", "core"], &["data", "component"]];
const STORE_FIRST: &str = "First store the component: run this command with \
                           `--dry-run | kubectl apply --server-side -l jobwright.dev/component -f -`.";

// The flags of every command that writes one of the controller's ConfigMaps. A doc comment would end up in `--help`.
#[derive(clap::Args)]
pub struct WriteFlags {
    #[command(flatten)]
    pub force: Force,

    #[command(flatten)]
    pub dry_run: DryRun,

    #[command(flatten)]
    pub controller: ControllerArgs,
}

impl WriteFlags {
    /// Ends a dry run.
    pub fn print(&self, change: &ConfigMapUpdate, namespace: &str) -> anyhow::Result<Exit> {
        self.dry_run.print(&change.manifests(namespace)?).map(|()| Exit::Success)
    }
}

#[derive(clap::Args)]
pub struct DryRun {
    /// Change nothing, and print the manifests instead
    #[arg(long = "dry-run")]
    pub is_set: bool,

    /// The format of the manifests [default: yaml]
    #[arg(short, long, value_name = "FORMAT", requires = "is_set")]
    output: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
}

impl DryRun {
    pub fn print(&self, manifests: &[Value]) -> anyhow::Result<()> {
        if self.output == Some(Format::Json) {
            return print_data(&json!({"apiVersion": "v1", "kind": "List", "items": manifests}), report::Format::Json);
        }
        for manifest in manifests {
            writeln!(stdout(), "---")?;
            print_data(manifest, report::Format::Yaml)?;
        }
        Ok(())
    }
}

/// A ConfigMap, and the component that it names if that comes from a file.
pub struct ConfigMapUpdate {
    pub name: String,
    pub data: Data,
    pub upload: Option<Artifact>,
    /// The only keys to change in a ConfigMap that a tool deploys, if the rest of `data` is for this one time. The tool
    /// would keep the rest, and so apply it to its next change too.
    pub lasting: Option<&'static [&'static str]>,
}

impl ConfigMapUpdate {
    pub fn new(name: impl Into<String>, data: Data, upload: Option<Artifact>) -> Self {
        Self { name: name.into(), data, upload, lasting: None }
    }

    pub fn manifests(&self, namespace: &str) -> anyhow::Result<Vec<Value>> {
        let component = self.upload.as_ref().map(|artifact| ConfigMapStore::component_manifests(namespace, artifact));
        let mut manifests = component.transpose()?.unwrap_or_default();
        manifests.push(ConfigMapStore::manifest(namespace, &self.name, &self.data));
        Ok(manifests)
    }

    /// Gives the fingerprint by which the status will answer. Running a command again counts as a new attempt.
    pub async fn apply(mut self, store: &ConfigMapStore, force: &Force) -> anyhow::Result<String> {
        let stored = store.get(&self.name).await?;
        if let (Some(lasting), Some(stored)) = (self.lasting, stored.as_ref().filter(|it| gitops::is_deployed(*it))) {
            let mut data = stored.data.clone().unwrap_or_default();
            data.remove(ATTEMPT);
            data.extend(self.data.into_iter().filter(|(key, _)| lasting.contains(&key.as_str())));
            self.data = data;
        }
        self.data.insert(ATTEMPT.into(), self.attempt(stored.as_ref()));
        force.check(stored.and_then(|stored| self.conflict(&stored)).as_slice())?;
        if let Some(artifact) = &self.upload {
            store.upload(artifact).await.context("cannot store the component")?;
        }
        store.put(&self.name, &self.data).await.with_context(|| format!("cannot write ConfigMap {}", self.name))?;
        Ok(fingerprint(&self.data))
    }

    /// Any change to the data is a new attempt, so an `attempt` that a tool has set stays if another key changes.
    fn attempt(&self, stored: Option<&ConfigMap>) -> String {
        let now = jiff::Timestamp::now().to_string();
        let is_a_tools = |stored: &&ConfigMap| Conflict::of_patch(*stored, &json!({"data": {ATTEMPT: now}})).is_some();
        let theirs = stored.filter(is_a_tools).and_then(|stored| {
            let mut others = stored.data.clone()?;
            others.remove(ATTEMPT).filter(|_| others != self.data)
        });
        theirs.unwrap_or(now)
    }

    fn conflict(&self, stored: &ConfigMap) -> Option<Conflict> {
        let mut changed = replacement(stored, &self.data);
        changed.retain(|key, value| stored.data.as_ref().and_then(|data| data.get(key)) != value.as_ref());
        let mut conflict = Conflict::of_patch_with_required(stored, &json!({"data": changed}), &REQUIRED)?;

        // Git gets every key, since an earlier forced write may have left it behind the cluster.
        let mut data = replacement(stored, &self.data);
        if changed.keys().any(|key| key != ATTEMPT) {
            data.remove(ATTEMPT);
        }
        if let Some(path) = chart::value_path(stored) {
            data.remove("version");
            conflict.advice = vec!["Set these values of Jobwright's chart. A null removes its key.".into()];
            conflict.change = Some(chart::values(&path, json!(data)));
        } else {
            conflict.change = Some(patch::document(stored, &json!({"data": data})));
        }
        conflict.advice.extend(self.upload.is_some().then(|| STORE_FIRST.into()));
        Some(conflict)
    }
}

/// The merge patch that makes `data` the whole of a ConfigMap's data.
fn replacement(stored: &ConfigMap, data: &Data) -> BTreeMap<String, Option<String>> {
    let removed = stored.data.iter().flat_map(Data::keys).map(|key| (key.clone(), None));
    removed.chain(data.iter().map(|(key, value)| (key.clone(), Some(value.clone())))).collect()
}

/// Deletes a ConfigMap, and says whether there was one.
pub async fn delete(store: &ConfigMapStore, name: &str, force: &Force) -> anyhow::Result<bool> {
    let Some(stored) = store.get(name).await? else { return Ok(false) };
    let mut conflict = Conflict::of_deletion(&stored);
    if let (Some(conflict), Some(path)) = (&mut conflict, chart::value_path(&stored)) {
        conflict.advice = vec![format!("Remove {} from the values of Jobwright's chart.", path.join("."))];
    }
    force.check(conflict.as_slice())?;
    Ok(store.delete(name).await?)
}

/// Reads an argument that is a source or a file. A file must pass `check` before anything is written.
pub fn source_or_file(
    argument: &str,
    check: impl FnOnce(&Artifact) -> Result<(), Problem>,
) -> anyhow::Result<(Source, Option<Artifact>)> {
    if Source::is_meant_by(argument) {
        return Ok((argument.parse()?, None));
    }
    let artifact = Artifact::read(Path::new(argument))?;
    check(&artifact).with_context(|| argument.to_owned())?;
    Ok((Source::Stored(artifact.digest().clone()), Some(artifact)))
}
