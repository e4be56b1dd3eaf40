//! The present binary, in a cluster that the release left.

use anyhow::Result;
use jobwright_rollout::home::{ConfigMapStore, RolloutOutcome, STATUS};
use jobwright_sandbox::Artifact;
use jobwright_tests::api::{condition, meta};
use jobwright_wit::names;
use serde_json::json;

use crate::bench::{metrics, run};
use crate::fixture;
use crate::restore::Restored;

const PLUGIN: [&str; 4] =
    ["failure-by-reason (sha256:d9849f0c5dac)", "all namespaces", "on failure  count", "exit-42=fail-job"];

#[test]
fn the_commands_read_what_the_release_stored() -> Result<()> {
    run(async {
        let restored = Restored::new("stored").await?;
        let bench = &restored.bench;
        restored.expect_whole_history().await?;
        let cores = ["Active     sha256:a4aa8b656c7b (0.1.0)", "Last good  sha256:4505e2a911d6", "ok    probation"];
        bench.expect("core status", 0, &cores).await?;
        bench.expect("plugin list", 0, &PLUGIN).await?;

        // With the latest Job's own logs gone, both come from the CronJob's ConfigMaps.
        let config_maps = bench.work.list("configmaps").await?;
        for name in config_maps.iter().map(|it| meta(it, "name")).filter(|name| name.contains("-logs-")) {
            bench.work.delete("configmaps", name).await?;
        }
        let logs = format!("logs cronjob/backup -n {}", bench.work.namespace());
        bench.expect(&logs, 0, &["the first cause", "the latest cause"]).await.map(drop)
    })
}

#[test]
fn a_hook_that_the_released_core_never_calls_is_reported() -> Result<()> {
    run(async {
        let restored = Restored::new("uncalled").await?;
        let bench = &restored.bench;
        let mut status = bench.status_when(|_| true).await?;
        for active in status.plugins.values_mut().flat_map(|plugin| &mut plugin.active) {
            active.hooks = ["pod", "start", "job", "findings"].map(String::from).into();
        }
        bench.home.patch("configmaps", STATUS, &json!({"data": status.data()})).await?;
        bench.expect("plugin list", 1, &["interface 0.1, and calls no start or job hook"]).await?;
        bench.expect("plugin list -o json", 1, &["uncalledHooks"]).await?;

        let present = Artifact::embedded_core()?;
        for manifest in ConfigMapStore::component_manifests(bench.home.namespace(), &present)? {
            bench.home.create(&manifest).await?;
        }
        status.active.digest = present.digest().clone();
        bench.home.patch("configmaps", STATUS, &json!({"data": status.data()})).await?;
        let listed = bench.expect("plugin list", 0, &["pod, start, job, findings"]).await?;
        assert!(!listed.contains("active core"), "{listed}");
        Ok(())
    })
}

#[test]
fn the_controller_goes_on_with_the_stored_core_plugin_and_records() -> Result<()> {
    run(async {
        let restored = Restored::new("resumed").await?;
        let bench = &restored.bench;
        let stored = bench.status_when(|_| true).await?;
        let mut controller = restored.start().await?;

        // Only the plugin, with its stored setting, fails a Job that has retries left.
        bench.job("hopeless", json!({"spec": {"managedBy": names::MANAGED_BY}})).await?;
        bench.end_pod(&bench.pods_of("hopeless", 1).await?[0], 42, "Error", "").await?;
        let job = bench.work.wait_for("jobs", "hopeless", |job| condition(job, "Failed").is_some()).await?;
        assert!(job["status"]["conditions"].to_string().contains("plugin failure-by-reason said"), "{job}");

        let core = Artifact::read(&fixture("cluster/upgraded-core.wasm.gz"))?;
        let active = format!("jobwright_core_info{{digest=\"{}\"", core.digest());
        assert!(metrics(&mut controller).await?.contains(&active));
        let status = bench.status_when(|_| true).await?;
        assert_eq!((&status.active, &status.upgrade), (&stored.active, &stored.upgrade));
        assert_eq!(status.plugins["failure-by-reason"].outcome, RolloutOutcome::Active);
        bench.expect("plugin list", 0, &PLUGIN).await?;

        restored.expect_whole_history().await?;
        let pods = bench.work.list("pods").await?;
        assert!(!pods.iter().any(|pod| meta(pod, "name").starts_with("patient-")), "the retry delay was forgotten");
        controller.check_running()
    })
}

#[test]
fn the_present_core_goes_on_with_the_stored_records() -> Result<()> {
    run(async {
        let restored = Restored::new("upgraded").await?;
        let bench = &restored.bench;
        let _controller = restored.start().await?;
        bench.expect("core upgrade embedded --accept-changes --shadow 0 --probation 1s", 0, &["embedded)"]).await?;
        bench.job("later", json!({"spec": {"managedBy": names::MANAGED_BY}})).await?;
        bench.pods_of("later", 1).await?;
        restored.expect_whole_history().await?;
        let pods = bench.work.list("pods").await?;
        assert!(!pods.iter().any(|pod| meta(pod, "name").starts_with("patient-")), "the retry delay was forgotten");
        Ok(())
    })
}
