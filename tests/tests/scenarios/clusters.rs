//! The two control planes that all real runs share. Each starts when it is first needed.

use std::sync::Arc;

use anyhow::{Result, ensure};
use jobwright::sandbox::WasmCore;
use jobwright_scenario::format::{Controller, Runs};
use jobwright_scenario::outcome::Outcome;
use jobwright_tests::control_plane::ControlPlane;
use jobwright_tests::credentials::JOBWRIGHT;
use jobwright_tests::play::Cast;
use jobwright_tests::process::Process;
use jobwright_tests::suite::{Case, agree};
use tokio::runtime::Runtime;
use tokio::sync::{OnceCell, Semaphore};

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
        let script = &case.scenario.script;
        let (ours, stock) = self.runtime.block_on(async {
            if script.runs == Runs::Everywhere {
                self.plane(true).await?;
            }
            self.plane(script.runs == Runs::BesideStock).await?;
            let turn = self.starting.acquire().await?;
            tokio::time::sleep(std::time::Duration::from_millis(700)).await;
            drop(turn);
            let stock = async {
                if script.runs == Runs::Everywhere {
                    Ok(Some(case.play(self.plane(true).await?, Cast::Given(Controller::Stock)).await?))
                } else {
                    anyhow::Ok(None)
                }
            };
            anyhow::Ok(tokio::join!(self.run_jobwright(case), stock))
        })?;
        let ours = ours.map_err(|error| error.context("under Jobwright"))?;
        if let Some(stock) = stock.map_err(|error| error.context("under stock"))?.filter(|_| script.stock.is_none()) {
            agree(("Jobwright", &ours), ("stock", &stock))?;
        }
        if script.runs != Runs::BesideStock {
            agree(("the cluster", &ours), ("the simulator", &case.simulate(core)?))?;
        }
        Ok(())
    }

    async fn run_jobwright(&self, case: &Case) -> Result<Outcome> {
        let plane = self.plane(case.scenario.script.runs == Runs::BesideStock).await?;
        let outcome = case.play(plane, Cast::Own).await?;
        let invalid = plane.audit_of(|line| line.contains("\"code\":422"))?;
        let invalid: Vec<_> =
            invalid.iter().filter(|entry| entry.user == JOBWRIGHT && entry.is_invalid_status()).collect();
        ensure!(invalid.is_empty(), "the server refused a status as invalid: {invalid:?}");
        Ok(outcome)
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
