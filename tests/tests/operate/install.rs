//! The chart and the manifests, applied to the real server, with the binary run as they say.

use std::process::Command;

use anyhow::{Context, Result};
use http::Method;
use jobwright_tests::{
    api::{Api, meta},
    process::{Process, Scratch, Signal},
    programs::checkout,
    wait::eventually,
};
use serde_json::{Value, json};

use crate::{
    installed::{SERVING, labelled_job, wait_for_adoption},
    pod::{self, HOME, text},
    rig::{self, READY, alone, assert_says, expect, outcome},
    terminal::Terminal,
    workload::{self, cronjob, job, plain_job},
};

const WEBHOOK: &str = "run.jobwright.dev";

impl Terminal<'_> {
    /// Waits until the server's authorizer has caught up with the roles.
    async fn wait_until_it_may(&self, answer: bool, what: &str) -> Result<()> {
        let question = format!("kubectl auth can-i {what} --as system:serviceaccount:{HOME}:jobwright");
        let ask = async || Ok(((outcome(&mut self.command(&question)?)?.0 == 0) == answer).then_some(()));
        eventually(&format!("`{question}` to give {answer}"), ask).await
    }

    /// Does a kubelet's part: runs the Deployment's container, with its arguments, environment and account.
    async fn start_pod(&self) -> Result<Process> {
        let home = self.plane.api.within(HOME);
        let (spec, volumes) = (pod::spec(&home).await?, Scratch::new()?);
        let mut process = self.plane.spawn(&mut pod::container(self.plane, volumes.path()).await?)?;
        process.wait_for_output(READY).await?;
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
            rig::wait_for_status(&process, &text(&spec["containers"][0][probe]["httpGet"]["path"]), 200).await?;
        }
        home.wait_for("configmaps", "jobwright-core-status", |_| true).await?;
        if let Ok(port) = rig::logged_port(&process, SERVING) {
            self.lead_webhook_to(port).await?;
        }
        let report: Value = serde_json::from_str(&self.run("jobwright doctor -o json")?)?;
        assert!(report["checks"].as_array().into_iter().flatten().all(|check| check["verdict"] == "ok"), "{report:#}");
        Ok(process)
    }

    /// Does kube-proxy's part.
    async fn lead_webhook_to(&self, port: u16) -> Result<()> {
        let api = &self.plane.api;
        api.within(HOME).lead_to_loopback(jobwright_cluster::webhook::SERVICE).await?;
        let moved = |name| json!({"name": name, "clientConfig": {"service": {"port": port}}});
        let patch = json!({"webhooks": (["job.run.jobwright.dev", "namespace.run.jobwright.dev"].map(moved))});
        let path = format!("{}/{WEBHOOK}", api.path("mutatingwebhookconfigurations"));
        api.send(Method::PATCH, &path, "application/strategic-merge-patch+json", &patch).await?;
        wait_for_adoption(&api.within("default"), &labelled_job(json!({"jobwright.dev/run": "true"}))).await
    }
}

async fn stop(mut pod: Process) -> Result<()> {
    pod.signal(Signal::SIGTERM)?;
    assert!(pod.wait_for_exit().await?.success());
    Ok(())
}

/// Sees one run of a CronJob through.
async fn run_cronjob(api: &Api, cronjob: &Value) -> Result<()> {
    api.create(cronjob).await?;
    let name = meta(cronjob, "name");
    let started = api.wait_for("cronjobs", name, |it| it["status"]["active"].is_array()).await?;
    api.patch("cronjobs", name, &json!({"spec": {"schedule": "0 0 1 1 *"}})).await?;
    workload::complete(api, started["status"]["active"][0]["name"].as_str().unwrap_or_default()).await.map(drop)
}

#[test]
fn each_installation_may_do_its_work_and_no_more() -> Result<()> {
    alone(async |plane| {
        let (terminal, api) = (Terminal::new(plane)?, plane.namespace("installed").await?);
        // Other tests leave Jobs behind that no controller would attend to in observe mode.
        terminal.run("jobwright drain --end-running")?;

        terminal.run("kubectl apply -k deploy/manifests/observe")?;
        terminal.wait_until_it_may(true, "list jobs -A").await?;
        for forbidden in
            ["create pods -A", "delete jobs -A", "get secrets", "patch cronjobs -A", "create jobs -n jobwright"]
        {
            terminal.wait_until_it_may(false, forbidden).await?;
        }
        let pod = terminal.start_pod().await?;
        let mut observed = cronjob("observed", "0 0 1 1 *");
        observed["metadata"]["annotations"] = json!({});
        (observed["spec"]["suspend"], observed["spec"]["jobTemplate"]["spec"]["managedBy"]) =
            (false.into(), Value::Null);
        api.wait_for_history(&api.create(&observed).await?, "next").await?;
        assert_says(
            &expect(1, &mut terminal.command("jobwright doctor --mode opt-in")?)?,
            &["create/patch/delete pods"],
        );
        stop(pod).await?;

        terminal.run("kubectl apply -k deploy/manifests/opt-in --server-side --force-conflicts")?;
        terminal.wait_until_it_may(true, "create pods -A").await?;
        let pod = terminal.start_pod().await?;
        run_cronjob(&api, &cronjob("handed-over", "@every 2s")).await?;
        assert_says(&terminal.run("jobwright drain")?, &["/handed-over: hand it back", "Drained."]);
        stop(pod).await?;
        terminal
            .run(&format!("kubectl delete mutatingwebhookconfiguration,clusterrolebinding,clusterrole {WEBHOOK}"))?;

        // With no namespace controller here, a namespace that is deleted cannot be made again.
        terminal.run("kubectl apply -k deploy/manifests/replace --dry-run=server")?;
        terminal.run("kubectl delete clusterrolebinding,clusterrole jobwright-workloads")?;
        terminal.run("kubectl apply -k deploy/manifests/single-namespace")?;
        terminal.wait_until_it_may(false, "list jobs -A").await?;
        let pod = terminal.start_pod().await?;
        workload::run(&plane.api.within(HOME), &job("local", 2, 2)).await?;
        stop(pod).await?;
        terminal.run("kubectl delete -k deploy/manifests/single-namespace")?;
        terminal.run("kubectl delete priorityclass jobwright")?;
        terminal.run("kubectl delete flowschema jobwright jobwright-leader-election")?;

        terminal.run("helm install jobwright deploy/chart -n jobwright --set mode=replace,defaults.keep-logs=200")?;
        terminal.wait_until_it_may(true, "delete jobs -A").await?;
        let pod = terminal.start_pod().await?;
        assert_eq!(plane.api.within(HOME).list_probes("cronjobs").await?.len(), 1);
        let mut expiring = plain_job("expiring");
        expiring["spec"]["ttlSecondsAfterFinished"] = 1.into();
        workload::run(&api, &expiring).await?;
        api.wait_for("jobs", "expiring", |job| !meta(job, "deletionTimestamp").is_empty()).await?;
        stop(pod).await?;
        terminal.run("helm uninstall jobwright -n jobwright")?;

        let account = format!("system:serviceaccount:{HOME}:jobwright");
        let is_denied = |entry: &&jobwright_tests::audit::AuditEntry| entry.message.contains(" cannot ");
        let audit = plane.audit()?;
        let denied: Vec<_> = audit.iter().filter(|entry| entry.user == account).filter(is_denied).collect();
        assert!(denied.is_empty(), "{denied:#?}");
        Ok(())
    })
}

#[test]
fn the_chart_renders_its_extras_and_refuses_mistakes() -> Result<()> {
    let template = |values: &str| {
        let mut helm = Command::new("helm");
        outcome(helm.args(["template", "jobwright", "deploy/chart", "--set", values]).current_dir(checkout()))
    };
    let (code, yaml) = template(
        "monitoring.podMonitor=true,monitoring.alerts=true,monitoring.labels.release=main,core.core=embedded,\
         plugins.quiet-hours.namespaces=*,componentPullSecret=registry,rbac.keepLogs=false,watchNamespace=batch",
    )?;
    assert_eq!(code, 0, "{yaml}");
    let objects = serde_saphyr::from_multiple::<Value>(&yaml)?;
    let find =
        |kind: &str, name: &str| objects.iter().find(|it| it["kind"] == kind && meta(it, "name") == name).cloned();
    let find = |kind, name| find(kind, name).with_context(|| format!("no {kind} {name} in:\n{yaml}"));
    assert_eq!(find("PrometheusRule", "jobwright")?["spec"]["groups"][0]["rules"][0]["alert"], "JobwrightAbsent");
    assert_eq!(find("PodMonitor", "jobwright")?["metadata"]["labels"]["release"], "main");
    assert_eq!(find("ConfigMap", "jobwright-core")?["data"], json!({"version": "1", "core": "embedded"}));
    assert_eq!(find("ConfigMap", "jobwright-plugin-quiet-hours")?["data"]["namespaces"], "*");
    let role = find("Role", "jobwright-workloads")?;
    assert!(meta(&role, "namespace") == "batch" && !role.to_string().contains("pods/log"), "{role}");
    assert!(objects.iter().all(|object| !meta(object, "namespace").is_empty()), "something is cluster-wide");

    let has = |values: &str, text: &str| template(values).map(|(code, yaml)| code == 0 && yaml.contains(text));
    assert!(has("mode=opt-in", "kind: FlowSchema")? && !has("flowSchema=false", "kind: FlowSchema")?);
    assert!(has("mode=opt-in", "CronJobs' history")? && !has("rbac.history=false", "CronJobs' history")?);

    for (mistake, word) in [("mode=optin", "opt-in"), ("replica=3", "replica")] {
        let (code, text) = template(mistake)?;
        assert!(code != 0 && text.contains(word), "{text}");
    }
    Ok(())
}
