//! What `cargo xtask demo` shows. Each act is a scenario whose expectations must hold.

mod stage;

use anyhow::{Result, ensure};
use jobwright_tests::programs::{self, checkout};
use serde_json::json;

use self::stage::{Stage, heading, say};

#[tokio::main]
async fn main() -> std::process::ExitCode {
    match perform(std::env::args().any(|argument| argument == "--keep")).await {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            std::process::ExitCode::FAILURE
        }
    }
}

async fn perform(keep: bool) -> Result<()> {
    say("Starting a real etcd and kube-apiserver on loopback, with `jobwright run --mode replace` as their only Job");
    say("controller. No container runs: a stand-in kubelet plays each pod from a script.");
    let mut stage = Stage::new().await?;

    // These take a while, so they begin now.
    let vanished = stage.play("vanished-pod", include_str!("acts/vanished-pod.yaml")).await?;
    let stuck = stage.play("stuck-backup", include_str!("acts/stuck-backup.yaml")).await?;
    let undying = stage.play("undying-pod", include_str!("acts/undying-pod.yaml")).await?;

    heading("A Job completes");
    stage.narrate(&stage.play("completes", include_str!("acts/completes.yaml")).await?).await?;
    heading("A Job fails on its deadline, and `terminating` goes to 2 and back to 0");
    stage.narrate(&stage.play("deadline", include_str!("acts/deadline.yaml")).await?).await?;
    heading("A CronJob runs");
    stage.narrate(&stage.play("cronjob", include_str!("acts/cronjob.yaml")).await?).await?;

    heading("The stuck backup: its sidecar never started");
    stuck.finish().await?;
    let failed = stuck.director().history().of_kind("Job").next().map(|job| job.name().to_owned()).unwrap_or_default();
    stage.command(&stuck, &["explain", &format!("job/{failed}")], "CreateContainerConfigError").await?;
    heading("The stuck backup again: this time its pod will not die, and holds Forbid");
    undying.finish().await?;
    stage.command(&undying, &["explain", "cronjob/backup"], "Forbid").await?;

    heading("The stale counter: a core with that bug is loaded, and then replaced, with no restart");
    let buggy = checkout().join("target/components/stale-counter.wasm").display().to_string();
    let fixed = checkout().join("host/core.wasm.gz").display().to_string();
    let quickly = ["--shadow", "1s", "--probation", "1s"];
    stage.command(&stuck, &[&["core", "upgrade", &buggy], &quickly[..]].concat(), "").await?;
    let stale = stage.play("stale-counter", include_str!("acts/stale-counter.yaml")).await?;
    stage.narrate(&stale).await?;
    say("Both pods have gone, and the Job still says terminating=2.");
    stage.command(&stale, &["core", "diff", &fixed], "terminating").await?;
    stage.command(&stale, &[&["core", "upgrade", &fixed], &quickly[..]].concat(), "").await?;
    stale.api.wait_for("jobs", "report", |job| job["status"]["terminating"] == 0).await?;
    stage.controller.check_running()?;
    say(&format!("The Job says terminating=0. The controller is still process {}.", stage.controller.id()));

    heading("The vanished pod: an init container failed, and then its node was removed");
    if programs::kubernetes("kube-controller-manager").is_err() {
        say("There is no pod garbage collector here, so the demo deletes the pod itself.");
        let pods = vanished.api.list("pods").await?;
        ensure!(pods.len() == 1, "there should be one pod");
        let name = jobwright_tests::api::meta(&pods[0], "name");
        vanished.api.delete_with("pods", name, &json!({"gracePeriodSeconds": 0})).await?;
    }
    vanished.finish().await?;
    stage.command(&vanished, &["explain", "job/migrate"], "exit").await?;
    stage.command(&vanished, &["logs", "job/migrate"], "already exists").await?;

    if keep {
        let yours = stage.play("yours", include_str!("acts/yours.yaml")).await?;
        heading("The cluster stays up until Ctrl-C");
        say(&format!("export KUBECONFIG={}", stage.kubeconfig(&yours)?.display()));
        say(&format!("export PATH={}:$PATH", programs::folders()?));
        say("kubectl create job hello --image=busybox && jobwright wait job/hello");
        say("In this namespace pods succeed after 5s, unless their Job is named `fail` or `stuck`.");
        tokio::signal::ctrl_c().await?;
    }
    Ok(())
}
