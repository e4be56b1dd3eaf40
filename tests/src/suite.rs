//! The scenario files, and the three runs of each.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use jobwright_sandbox::WasmCore;
use jobwright_scenario::format::{Part, Runs};
use jobwright_scenario::history::ObjectHistory;
use jobwright_scenario::outcome::ScenarioOutcome;
use jobwright_scenario::{Scenario, generate};
use jobwright_sim::{NoSwap, World};

use crate::control_plane::ControlPlane;
use crate::play::{Cast, Play};
use crate::programs::checkout;

#[derive(Clone)]
pub struct Case {
    /// Such as `job/backoff-limit`.
    pub name: String,
    pub scenario: Arc<Scenario>,
}

const OWN_SCHEDULER: &str = "runs: jobwright\nmode: replace\n";
const BESIDE_STOCK: &str = "runs: beside-stock\nmode: opt-in\n";

/// Every file under `tests/scenarios`. Each under `gate` gives two cases with the same expectations: in one Jobwright
/// schedules, and in the other the stock controller does.
pub fn written() -> Result<Vec<Case>> {
    let root = checkout().join("tests/scenarios");
    let mut cases = Vec::new();
    for folder in sorted(&root)? {
        for file in sorted(&folder)? {
            let name = file.strip_prefix(&root)?.with_extension("").display().to_string();
            let (path, text) = (file.strip_prefix(checkout())?.to_string_lossy(), std::fs::read_to_string(&file)?);
            if name.starts_with("gate/") {
                ensure!(text.contains(OWN_SCHEDULER), "{path} must say {OWN_SCHEDULER:?}");
                let scenario = Scenario::from_text(&path, &text.replace(OWN_SCHEDULER, BESIDE_STOCK))?;
                cases.push(Case { name: format!("{name}/beside-stock"), scenario: Arc::new(scenario) });
            }
            cases.push(Case { name, scenario: Arc::new(Scenario::from_text(&path, &text)?) });
        }
    }
    Ok(cases)
}

pub fn generated(seed: u64) -> Result<Case> {
    let (name, text) = (format!("generated/seed-{seed}"), generate::scenario(seed).to_string());
    Ok(Case { scenario: Arc::new(Scenario::from_text(&name, &text).context(text)?), name })
}

pub fn sorted(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

impl Case {
    /// The scenarios under `load` run at 20 requests a second. The others show the rules, and are not held back.
    pub fn is_throttled(&self) -> bool {
        self.name.starts_with("load/")
    }

    /// The scenarios under `kubelet` have pods and no Jobs. They hold the scripted kubelet to the real one.
    pub fn is_about_the_kubelet(&self) -> bool {
        self.name.starts_with("kubelet/")
    }

    /// Those under `evidence` show what is kept of a pod, which depends on what a kubelet really reports.
    pub fn runs_on_a_real_node(&self) -> bool {
        self.scenario.script.runs != Runs::Simulator
            && (self.is_about_the_kubelet() || self.name.starts_with("evidence/"))
    }

    pub fn simulate(&self, core: &WasmCore) -> Result<ScenarioOutcome> {
        let mut components = NoSwap::new(core.clone());
        if self.is_throttled() {
            let mut world = World::new(self.scenario.clone(), &mut components, (), 1);
            world.restart_with_budget(20.0, 30);
            world.run_until(i64::MAX)?;
            world.director.verdict().cloned().context("the scenario has no verdict")??;
            return Ok(self.outcome(world.director.history()));
        }
        let (report, world) = jobwright_sim::simulate(self.scenario.clone(), &mut components, ())?;
        report.failure.map_or_else(|| Ok(self.outcome(world.director.history())), |failure| Err(anyhow!(failure)))
    }

    pub async fn play(&self, plane: &ControlPlane, cast: Cast) -> Result<Play> {
        let play = Play::of(plane, &self.name, self.scenario.clone(), cast).await?;
        play.finish().await.map(|()| play)
    }

    pub fn outcome(&self, history: &ObjectHistory) -> ScenarioOutcome {
        ScenarioOutcome::of(
            history,
            self.scenario.script.compare.as_deref().unwrap_or(&[Part::Status, Part::Pods, Part::Events]),
        )
    }
}

pub fn agree((one, first): (&str, &ScenarioOutcome), (other, second): (&str, &ScenarioOutcome)) -> Result<()> {
    let differences = first.differences(second);
    ensure!(differences.is_empty(), "{one} (above) and {other} (below) disagree:\n  {}", differences.join("\n  "));
    Ok(())
}
