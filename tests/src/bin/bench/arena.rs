//! One controller on a fresh control plane, and when each of its Jobs got how far.

use std::collections::{HashMap, HashSet};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jobwright_cluster::{CollectionChange, Connection, follow, with_query, without_probes};
use jobwright_driver::{JOB_POD_LABEL, Resource};
use jobwright_tests::api::Api;
use jobwright_tests::control_plane::{ControlPlane, THROTTLED, UNTHROTTLED};
use jobwright_tests::credentials::{ADMIN, JOBWRIGHT, STOCK};
use jobwright_tests::process::Process;
use jobwright_tests::programs;
use jobwright_tests::wait::PATIENCE;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use crate::kubelet::{Fate, Kubelet};
use crate::objects::job;
use crate::{Figures, usage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contender {
    Jobwright,
    Stock,
}

/// Jobwright always runs on its defaults.
#[derive(Clone, Copy)]
pub enum StockBudget {
    /// 20 requests a second
    Default,
    /// 1,000 requests a second
    Ample,
}

/// When each Job of the namespace was first seen in a state, by its name.
#[derive(Default)]
pub struct Progress {
    pub created: HashMap<String, Instant>,
    pub with_pod: HashMap<String, Instant>,
    pub ended: HashMap<String, Instant>,
    pub deleted: HashMap<String, Instant>,
    /// When each pod was first seen, in order.
    pub pods: Vec<Instant>,
}

pub struct Arena {
    pub api: Api,
    pub controller: Process,
    pub progress: watch::Receiver<Progress>,
    pub user: &'static str,
    _tasks: JoinSet<()>,
    pub plane: ControlPlane,
}

#[derive(Deserialize)]
struct Object {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    namespace: String,
    #[serde(default)]
    labels: HashMap<String, String>,
}

impl Arena {
    /// The contender is the only controller, and has fallen quiet.
    pub async fn new(contender: Contender, budget: StockBudget, fate: Fate) -> Result<Self> {
        let plane = ControlPlane::start().await?;
        let (controller, user) = match contender {
            Contender::Jobwright => (start_jobwright(&plane, &["--mode=replace"])?, JOBWRIGHT),
            Contender::Stock => (start_stock(&plane, budget)?, STOCK),
        };
        wait_for_controller(&plane).await?;
        let api = plane.namespace("bench").await?;
        let arena = Self::around(plane, api, (controller, user), fate).await?;
        arena.plane.wait_for_quiet(Duration::from_secs(1)).await.map(|_| arena)
    }

    /// Starts the kubelet of every namespace, and follows the Jobs of this one.
    pub async fn around(
        plane: ControlPlane,
        api: Api,
        (controller, user): (Process, &'static str),
        fate: Fate,
    ) -> Result<Self> {
        let connection = Connection { kubeconfig: Some(plane.kubeconfig(ADMIN)?), ..Connection::default() };
        let (cluster, mut tasks) = (connection.connect().await?, JoinSet::new());
        let ((changes, receiver), (publisher, progress)) = (mpsc::channel(65_536), watch::channel(Progress::default()));
        let pods = with_query(&plane.api.path("pods"), &[("labelSelector", JOB_POD_LABEL)]);
        tasks.spawn(follow(cluster.clone(), pods, Resource::Pods, changes.clone()));
        tasks.spawn(follow(cluster, without_probes(&api.path("jobs")), Resource::Jobs, changes));
        tasks.spawn(attend(api.clone(), receiver, Kubelet::new(fate), publisher));
        Ok(Self { api, controller, progress, user, _tasks: tasks, plane })
    }

    /// Gives up when nothing has changed for long.
    pub async fn until(&mut self, is_enough: impl Fn(&Progress) -> bool) -> Result<()> {
        while !is_enough(&self.progress.borrow_and_update()) {
            let news = tokio::time::timeout(PATIENCE, self.progress.changed()).await;
            news.with_context(|| format!("the Jobs stand still:\n{}", self.controller.last_words()))??;
        }
        Ok(())
    }

    /// Waits for the controller to fall quiet, so that work which was put off is counted too.
    pub async fn costs(&self, start: Instant, (unit, units): (&str, usize)) -> Result<Figures> {
        let quiet = self.plane.wait_for_quiet(Duration::from_millis(2_500)).await?;
        let audit = self.plane.audit()?;
        let writes =
            audit.iter().filter(|it| it.user == self.user && it.is_write() && it.namespace == self.api.namespace());
        let (events, writes): (Vec<_>, Vec<_>) = writes.partition(|entry| entry.resource == "events");
        Ok(vec![
            ("until quiet, s".into(), quiet.saturating_duration_since(start).as_secs_f64()),
            (format!("writes a {unit}, events aside"), writes.len() as f64 / units as f64),
            ("events delivered".into(), events.iter().filter(|entry| entry.code < 300).count() as f64),
            ("controller CPU, s".into(), usage::cpu_seconds(self.controller.id())?),
            ("controller resident memory, MiB".into(), usage::mebibytes(self.controller.id(), "VmRSS")?),
            ("controller peak memory, MiB".into(), usage::mebibytes(self.controller.id(), "VmHWM")?),
        ])
    }
}

pub fn start_jobwright(plane: &ControlPlane, flags: &[&str]) -> Result<Process> {
    let mut command = jobwright_run()?;
    plane.spawn(
        command.arg("--controller-namespace=default").args(flags).env("KUBECONFIG", plane.kubeconfig(JOBWRIGHT)?),
    )
}

/// As the image runs it.
pub fn jobwright_run() -> Result<Command> {
    let mut command = programs::jobwright()?;
    command.args(["run", "--leader-elect=false"]).env("MALLOC_ARENA_MAX", "1");
    Ok(command)
}

pub fn start_stock(plane: &ControlPlane, budget: StockBudget) -> Result<Process> {
    plane.start_stock_with(match budget {
        StockBudget::Default => &THROTTLED,
        StockBudget::Ample => &UNTHROTTLED,
    })
}

/// Waits until some controller attends to a Job.
pub async fn wait_for_controller(plane: &ControlPlane) -> Result<()> {
    let probe = plane.namespace("probe").await?;
    probe.create(&job("probe", json!({"suspend": true}))).await?;
    probe.wait_for("jobs", "probe", |job| job["status"]["conditions"].is_array()).await.map(drop)
}

/// The seconds from `start` to the last of these times.
pub fn seconds_until<'a>(start: Instant, times: impl IntoIterator<Item = &'a Instant>) -> f64 {
    times.into_iter().max().map_or(f64::NAN, |last| last.saturating_duration_since(start).as_secs_f64())
}

async fn attend(
    api: Api,
    mut changes: mpsc::Receiver<(Resource, CollectionChange)>,
    mut kubelet: Kubelet,
    progress: watch::Sender<Progress>,
) {
    let mut known_pods = HashSet::new();
    while let Some((resource, change)) = changes.recv().await {
        let (Some(json), now) = (change.object(), Instant::now()) else { continue };
        let Ok(Object { metadata: Metadata { name, namespace, mut labels } }) = serde_json::from_str(json) else {
            continue;
        };
        if resource == Resource::Jobs {
            progress.send_modify(|progress| {
                if ["\"type\":\"Complete\"", "\"type\":\"Failed\""].iter().any(|ending| json.contains(ending)) {
                    progress.ended.entry(name.clone()).or_insert(now);
                }
                if matches!(change, CollectionChange::Deleted(..)) {
                    progress.deleted.insert(name.clone(), now);
                }
                progress.created.entry(name).or_insert(now);
            });
        } else if json.contains("\"phase\":\"Pending\"") && known_pods.insert(name.clone()) {
            kubelet.admit(api.within(&namespace), name);
            if let Some(job) = labels.remove("job-name").filter(|_| namespace == api.namespace()) {
                progress.send_modify(|progress| {
                    progress.with_pod.entry(job).or_insert(now);
                    progress.pods.push(now);
                });
            }
        }
    }
}
