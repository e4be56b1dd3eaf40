//! `jobwright wait`.

use anyhow::Result;
use jobwright_tests::{audit::AuditEntry, play::Play, wait::eventually};
use serde_json::json;

use crate::rig::{User, on_cluster};

/// The Jobs are suspended until someone waits for them.
const JOBS: &str = "
scenario: 1
jobs:
  good: {suspend: true, ttlSecondsAfterFinished: 0}
  bad: {suspend: true, backoffLimit: 0, managedBy: jobwright.dev/controller}
  doomed: {suspend: true}
  endless: {}
pods:
  - {job: bad, do: exit 9}
  - {job: endless, do: run forever}
expect: {job/endless: {status: {active: 1}}}
";

#[test]
fn waiting_ends_with_the_jobs_outcome() -> Result<()> {
    on_cluster(async |plane| {
        let play = Play::start(plane, "wait", JOBS).await?;
        let viewer = User::viewer(plane, &play.api).await?;
        play.finish().await?;

        let account = format!("system:serviceaccount:{}:view", play.api.namespace());
        let act = async {
            eventually("all three to be waiting", async || {
                let is_list = |it: &&AuditEntry| it.user == account && it.verb == "list";
                // Each lists once to try its permission, and once more to begin its watch.
                Ok((plane.audit()?.iter().filter(is_list).count() >= 6).then_some(()))
            })
            .await?;
            for job in ["good", "bad"] {
                play.api.patch("jobs", job, &json!({"spec": {"suspend": false}})).await?;
            }
            play.api.delete("jobs", "doomed").await
        };
        let (good, bad, doomed, ()) =
            tokio::try_join!(viewer.run("wait job/good"), viewer.run("wait job bad"), viewer.run("wait doomed"), act)?;
        good.expect(0, &["Job good succeeded"])?;
        bad.expect(1, &["Job bad failed", "container main exited with code 9"])?;
        doomed.expect(1, &["was deleted before"])?;

        viewer.run("wait job/bad -o json").await?.expect(1, &["\"state\": \"failed\""])?;
        viewer.run("wait job/endless --timeout 1s").await?.expect(3, &["Job endless has", "has not finished"])?;
        viewer.run("wait job/nothing").await?.expect(2, &["there is no Job \"nothing\""])?;
        Ok(())
    })
}
