//! The two control planes that all real runs share. Each starts when it is first needed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::OptionFuture;
use http::Method;
use jobwright_sandbox::WasmCore;
use jobwright_scenario::format::{Controller, Runs};
use jobwright_scenario::outcome::ScenarioOutcome;
use jobwright_tests::control_plane::ControlPlane;
use jobwright_tests::credentials::JOBWRIGHT;
use jobwright_tests::play::{Cast, Play};
use jobwright_tests::process::Process;
use jobwright_tests::suite::{Case, agree};
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::sync::{OnceCell, Semaphore};

const STAGGER: Duration = Duration::from_millis(700);
/// How far behind a controller's events may be, on a loaded machine, when a run has met its expectations.
const EVENT_LAG: Duration = Duration::from_secs(45);

pub struct Clusters {
    /// Without the stock Job controllers, and with them.
    planes: [OnceCell<(Vec<Process>, ControlPlane)>; 2],
    /// Starting a controller takes CPU, which the runs under way need to keep time.
    starting: Semaphore,
    runtime: Runtime,
}

impl Clusters {
    pub fn new() -> Result<Arc<Self>> {
        Ok(Arc::new(Self { planes: Default::default(), starting: Semaphore::new(1), runtime: Runtime::new()? }))
    }

    pub fn compare(&self, case: &Case, core: &WasmCore) -> Result<()> {
        let simulated = (case.scenario.script.runs != Runs::BesideStock).then(|| case.simulate(core)).transpose()?;
        self.runtime.block_on(self.play(case, simulated))
    }

    async fn play(&self, case: &Case, simulated: Option<ScenarioOutcome>) -> Result<()> {
        let script = &case.scenario.script;
        let theirs = if script.runs == Runs::Everywhere { Some(self.plane(true).await?) } else { None };
        let plane = self.plane(script.runs == Runs::BesideStock).await?;
        let turn = self.starting.acquire().await?;
        tokio::time::sleep(STAGGER).await;
        drop(turn);

        let stock = OptionFuture::from(theirs.map(|plane| case.play(plane, Cast::Given(Controller::Stock))));
        let cast = if case.is_throttled() { Cast::OwnThrottled } else { Cast::Own };
        let (ours, stock) = tokio::join!(case.play(plane, cast), stock);
        let (ours, stock) = (ours.context("under Jobwright")?, stock.transpose().context("under stock")?);
        let compare = || {
            let outcome = |play: &Play| case.outcome(play.director().history());
            let mut oracle = stock.iter().filter(|_| script.stock.is_none());
            oracle.try_for_each(|stock| agree(("Jobwright", &outcome(&ours)), ("stock", &outcome(stock))))?;
            simulated
                .iter()
                .try_for_each(|simulated| agree(("the cluster", &outcome(&ours)), ("the simulator", simulated)))
        };
        let give_up = Instant::now() + EVENT_LAG;
        while compare().is_err() && Instant::now() < give_up {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        compare()?;
        for play in stock.iter().chain([&ours]) {
            // Or they would go on making work for the stock controllers.
            play.api.send(Method::DELETE, &play.api.path("cronjobs"), "application/json", &json!({})).await?;
        }

        let refused = plane.audit_of(|line| line.contains("\"code\":422") && line.contains(ours.api.namespace()))?;
        let invalid: Vec<_> =
            refused.iter().filter(|entry| entry.user == JOBWRIGHT && entry.is_invalid_status()).collect();
        ensure!(invalid.is_empty(), "the server refused a status as invalid: {invalid:?}");
        Ok(())
    }

    async fn plane(&self, with_stock: bool) -> Result<&ControlPlane> {
        let started = self.planes[usize::from(with_stock)].get_or_try_init(async || {
            let plane = ControlPlane::start().await?;
            let mut processes = vec![plane.start_collectors()?];
            processes.extend(with_stock.then(|| plane.start_stock()).transpose()?);
            plane.wait_for_controllers(with_stock).await?;
            anyhow::Ok((processes, plane))
        });
        Ok(&started.await?.1)
    }
}
