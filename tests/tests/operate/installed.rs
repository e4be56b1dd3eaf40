//! The chart with its webhook on the real server, with processes on loopback in the place of its pods.

use std::{net::Ipv4Addr, path::PathBuf, process::Command};

use anyhow::{Context, Result};
use http::Method;
use jobwright_tests::{
    api::Api, control_plane::ControlPlane, credentials::free_port, process::Process, programs, wait::eventually,
};
use jobwright_wit::names;
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};

use crate::{
    rig::{fetch, logged_port, outcome},
    terminal::Terminal,
    workload::plain_job,
};

pub const SERVING: &str = "Serving the webhook";

pub struct Installed<'a> {
    pub terminal: Terminal<'a>,
    pub home: Api,
    /// The name of the webhook's configuration.
    pub configuration: String,
    /// What follows `helm install` or `helm upgrade`.
    pub release: String,
    only: Option<String>,
    kubeconfig: PathBuf,
    /// The port of the replica to which the Service leads.
    backend: watch::Sender<Option<u16>>,
    _service: JoinSet<()>,
}

impl<'a> Installed<'a> {
    /// For all namespaces, or `only` for one.
    pub async fn new(plane: &'a ControlPlane, only: Option<&Api>) -> Result<Self> {
        let (terminal, home, port) = (Terminal::new(plane)?, plane.namespace("home").await?, free_port()?);
        let (namespace, only) = (home.namespace(), only.map(|api| api.namespace().to_owned()));
        let scope =
            only.as_ref().map(|only| format!(",webhook.enabled=true,watchNamespace={only}")).unwrap_or_default();
        let release = format!("jobwright deploy/chart -n {namespace} --set webhook.port={port}{scope}");
        terminal.run(&format!("helm install {release}"))?;
        home.lead_to_loopback(jobwright_cluster::webhook::SERVICE).await?;
        let (backend, mut service) = (watch::Sender::new(None), JoinSet::new());
        service.spawn(forward(TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?, backend.subscribe()));

        let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
        let grant = home.post("serviceaccounts", "jobwright/token", &request).await?;
        let token = grant["status"]["token"].as_str().context("no token")?;
        let kubeconfig = plane.write_kubeconfig(&plane.credentials.kubeconfig(token))?;
        let configuration = jobwright_cluster::webhook::configuration_name(namespace, only.as_deref());
        let installed = Self { terminal, home, configuration, release, only, kubeconfig, backend, _service: service };
        // The binding that Helm makes last.
        let last = format!("create leases -n {}", installed.home.namespace());
        eventually("the roles to take effect", async || Ok(installed.may(&last)?.then_some(()))).await?;
        Ok(installed)
    }

    /// Whether the controller's account may do this, as `kubectl auth can-i` takes it.
    pub fn may(&self, what: &str) -> Result<bool> {
        let account = format!("system:serviceaccount:{}:jobwright", self.home.namespace());
        Ok(outcome(&mut self.terminal.command(&format!("kubectl auth can-i {what} --as {account}"))?)?.0 == 0)
    }

    /// `jobwright SUBCOMMAND`, as the chart's pods would run it.
    pub fn command(&self, subcommand: &str) -> Result<Command> {
        let mut command = programs::jobwright()?;
        command.arg(subcommand).args(self.only.iter().flat_map(|only| ["--namespace", only]));
        command.env("KUBECONFIG", &self.kubeconfig).env("JOBWRIGHT_NAMESPACE", self.home.namespace());
        Ok(command)
    }

    /// Starts a replica, and has the Service lead to it.
    pub async fn start_replica(&self, flags: &[&str]) -> Result<Process> {
        let mut command = self.command("run")?;
        let mut replica = self.terminal.plane.spawn(command.arg("--webhook-listen=127.0.0.1:0").args(flags))?;
        replica.wait_for_output("Serving /healthz").await?;
        self.lead_to(&replica)?;
        Ok(replica)
    }

    pub fn lead_to(&self, replica: &Process) -> Result<()> {
        self.backend.send_replace(Some(logged_port(replica, SERVING)?));
        Ok(())
    }

    pub fn uninstall(&self) -> Result<()> {
        self.terminal.run(&format!("helm uninstall jobwright --no-hooks -n {}", self.home.namespace())).map(drop)
    }
}

/// Without a backend it accepts connections and never answers. A change of backend closes them all.
async fn forward(listener: TcpListener, backend: watch::Receiver<Option<u16>>) {
    let mut connections = JoinSet::new();
    while let Ok((mut client, _)) = listener.accept().await {
        let mut backend = backend.clone();
        let port = *backend.borrow_and_update();
        connections.spawn(async move {
            let relay = async {
                let Some(port) = port else { return std::future::pending().await };
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?)
                    .await
            };
            tokio::select! {
                _ = relay => {}
                _ = backend.changed() => {}
            }
        });
    }
}

pub async fn label(namespace: &Api) -> Result<()> {
    let patch = json!({"metadata": {"labels": {names::RUN_LABEL: "true"}}});
    namespace.patch("namespaces", namespace.namespace(), &patch).await.map(drop)
}

/// A Job of one pod, with a generated name and these labels.
pub fn labelled_job(labels: Value) -> Value {
    let mut job = plain_job("");
    job["metadata"] = json!({"generateName": "job-", "labels": labels});
    job
}

pub fn is_ours(job: &Value) -> bool {
    job["spec"]["managedBy"] == names::MANAGED_BY
}

pub async fn dry_run(api: &Api, job: &Value) -> Result<Value> {
    api.send(Method::POST, &format!("{}?dryRun=All", api.path("jobs")), "application/json", job).await
}

/// Any one call may outlast its 2 s on a busy machine.
pub async fn wait_for_adoption(api: &Api, job: &Value) -> Result<()> {
    eventually("a dry run to be adopted", async || Ok(is_ours(&dry_run(api, job).await?).then_some(()))).await
}

/// Creates Jobs until one is adopted, and gives that one.
pub async fn create_adopted(api: &Api, job: &Value) -> Result<Value> {
    wait_for_adoption(api, job).await?;
    eventually("a Job to be adopted", async || Ok(Some(api.create(job).await?).filter(is_ours))).await
}

/// Creates Jobs until the replica says that it has left one to stock for this reason, and gives the last.
pub async fn create_left(api: &Api, job: &Value, replica: &Process, reason: &str) -> Result<Value> {
    let series = format!(r#"jobwright_webhook_decisions_total{{outcome="left",reason="{reason}"}}"#);
    let count = || Ok::<_, anyhow::Error>(decisions(replica)?.into_iter().find(|line| line.starts_with(&series)));
    eventually(&series, async || {
        let (before, created) = (count()?, api.create(job).await?);
        Ok((count()? != before).then_some(created))
    })
    .await
}

pub fn decisions(replica: &Process) -> Result<Vec<String>> {
    let page = fetch(replica, "/metrics")?.1;
    Ok(page.lines().filter(|line| line.starts_with("jobwright_webhook_decisions_total")).map(Into::into).collect())
}
