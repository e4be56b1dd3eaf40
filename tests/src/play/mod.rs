//! Playing a scenario on a real control plane, in a namespace of its own.

mod busybox;
mod orders;
mod own_controller;
mod real_node;
mod registry;
mod shared;
mod stand_in;
mod watches;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use jobwright::controller::now;
use jobwright_scenario::format::{Controller, Step};
use jobwright_scenario::{Director, Scenario, Setting};
use tokio::task::JoinSet;

use self::orders::Crew;
use self::own_controller::OwnController;
use self::real_node::RealNode;
use self::shared::Shared;
use self::watches::Watches;
use crate::api::Api;
use crate::control_plane::{ControlPlane, THROTTLED, UNTHROTTLED};

/// Who runs the scenario's Jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// A `jobwright run` for this namespace alone, which the scenario configures, stops and starts.
    Own,
    /// The same, at 20 requests a second.
    OwnThrottled,
    /// One that the caller has started.
    Given(Controller),
}

/// The namespace's pods are scripted until this is dropped.
pub struct Play {
    /// The namespace, as its administrator.
    pub api: Api,
    director: Shared,
    controller: Option<Arc<Mutex<OwnController>>>,
    _tasks: JoinSet<()>,
}

impl Play {
    /// Plays a scenario or plain manifests, under whichever controller is running.
    pub async fn start(plane: &ControlPlane, label: &str, yaml: &str) -> Result<Self> {
        Self::of(plane, label, Arc::new(Scenario::from_text(label, yaml)?), Cast::Given(Controller::Jobwright)).await
    }

    pub async fn of(plane: &ControlPlane, label: &str, scenario: Arc<Scenario>, cast: Cast) -> Result<Self> {
        Self::within(plane, plane.namespace(label).await?, scenario, cast, false).await
    }

    /// Plays a scenario in this namespace of a cluster with a real node, where its pods are BusyBox containers.
    pub async fn on_real_node(plane: &ControlPlane, api: &Api, scenario: Arc<Scenario>, cast: Cast) -> Result<Self> {
        let spares_node = |step: &Step| step.lose_node.is_none() && step.remove_node.is_none();
        ensure!(scenario.script.steps.iter().all(spares_node), "other tests share the real node, so it cannot be lost");
        Self::within(plane, api.clone(), scenario, cast, true).await
    }

    async fn within(
        plane: &ControlPlane,
        api: Api,
        scenario: Arc<Scenario>,
        cast: Cast,
        has_real_nodes: bool,
    ) -> Result<Self> {
        let controller = match cast {
            Cast::Own => Some(OwnController::start(plane, &api, &scenario.script, &UNTHROTTLED).await?),
            Cast::OwnThrottled => Some(OwnController::start(plane, &api, &scenario.script, &THROTTLED).await?),
            Cast::Given(_) => None,
        };
        let controller = controller.map(|own| Arc::new(Mutex::new(own)));
        let listener = stand_in::listen().await?;
        let setting = Setting {
            start: now(),
            controller: if let Cast::Given(controller) = cast { controller } else { Controller::Jobwright },
            is_real_time: true,
            namespace: Some(api.namespace().into()),
            kubelet_port: listener.local_addr()?.port(),
            has_real_nodes,
        };
        let director = Arc::new(Mutex::new(Director::new(scenario.clone(), setting.clone())));
        let mut tasks = JoinSet::new();
        let real_node = if has_real_nodes { Some(Arc::new(RealNode::start(&api, &mut tasks).await?)) } else { None };
        let director = Shared { director, is_throttling: Arc::default() };
        tasks.spawn(stand_in::serve(listener, stand_in::tls(&plane.credentials)?, director.clone(), real_node));
        if has_real_nodes || scenario.script.needs_webhook() {
            stand_in::register_webhook(plane, &api, setting.kubelet_port).await?;
        }
        let watches = Watches::start(plane, &api, &mut tasks).await?;
        *director.lock() = Director::new(scenario, Setting { start: now(), ..setting });
        tasks.spawn(perform(
            watches,
            Crew { api: api.clone(), director: director.clone(), controller: controller.clone() },
        ));
        Ok(Self { api, director, controller, _tasks: tasks })
    }

    /// Waits until the steps are done and the expectations hold, or until that is given up.
    pub async fn finish(&self) -> Result<()> {
        loop {
            if let Some(verdict) = self.director().verdict().cloned() {
                let log = self
                    .controller
                    .iter()
                    .filter_map(|own| own.lock().ok())
                    .map(|own| own.last_words())
                    .collect::<String>();
                return verdict
                    .map_err(|error| anyhow!("{error}\n{log}"))
                    .context(format!("in {}", self.api.namespace()));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Has the webhook of a scenario that refuses pods do so with 429 and a `Retry-After`.
    pub fn refuse_as_too_many(&self) {
        self.director.is_throttling.store(true, Ordering::Relaxed);
    }

    /// The play stands still while this is held.
    pub fn director(&self) -> MutexGuard<'_, Director> {
        self.director.lock()
    }
}

async fn perform(mut watches: Watches, crew: Crew) {
    loop {
        watches.drain(&crew.director);
        if !crew.carry_out_due().await {
            let wait = crew.director.lock().poll_timeout().map_or(60_000, |at| (at - now()).max(0));
            let _ = tokio::time::timeout(Duration::from_millis(wait as u64), watches.next(&crew.director)).await;
        }
    }
}
