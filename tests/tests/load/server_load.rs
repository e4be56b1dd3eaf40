//! What the controller asks of the server when nothing but its defaults hold it back.

use anyhow::Result;
use http::Method;
use jobwright_tests::control_plane::{ControlPlane, READY};
use jobwright_tests::credentials::JOBWRIGHT;
use jobwright_tests::play::Play;
use jobwright_tests::process::Process;
use jobwright_tests::wait::eventually;
use serde_json::json;

const FLOW_CONTROL: &str = "/apis/flowcontrol.apiserver.k8s.io/v1";

async fn start_on_defaults(plane: &ControlPlane, mode: &str) -> Result<Process> {
    let mut process = plane.start_jobwright(&["--mode", mode, "--leader-elect=false"])?;
    process.wait_for_output(READY).await.map(|()| process)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_with_few_seats_gets_few_requests_at_once_and_each_pod_once() -> Result<()> {
    let plane = ControlPlane::start_with(&["--enable-priority-and-fairness=true"]).await?;
    // One share comes to three seats.
    let limited =
        json!({"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}});
    let level = json!({"metadata": {"name": "few"}, "spec": {"type": "Limited", "limited": limited}});
    let pods = json!({"verbs": ["create"], "apiGroups": [""], "resources": ["pods"], "namespaces": ["*"]});
    let rule = json!({"subjects": [{"kind": "User", "user": {"name": JOBWRIGHT}}], "resourceRules": [pods]});
    let spec = json!({"priorityLevelConfiguration": {"name": "few"}, "matchingPrecedence": 500, "rules": [rule]});
    let schema = json!({"metadata": {"name": "few"}, "spec": spec});
    for (resource, object) in [("prioritylevelconfigurations", level), ("flowschemas", schema)] {
        plane.api.send(Method::POST, &format!("{FLOW_CONTROL}/{resource}"), "application/json", &object).await?;
    }
    let _controller = start_on_defaults(&plane, "replace").await?;
    let scenario = "
        scenario: 1
        jobs: {wide: {completions: 150, parallelism: 150}}
        steps: [{within: 3m, expect: {job: {conditions: {Complete: true}, events: {FailedCreate: false}}}}]
        expect: {pod: {created: 150}}";
    Play::start(&plane, "seats", scenario).await?.finish().await?;
    // Sixteen at once after each rest would have most of them refused.
    let refusals = plane.audit()?.iter().filter(|entry| entry.code == 429).count();
    assert!((1..75).contains(&refusals), "{refusals} requests were refused");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_server_sends_no_news_of_pods_that_belong_to_no_job() -> Result<()> {
    let plane = ControlPlane::start().await?;
    let (api, _controller) = (plane.namespace("web").await?, start_on_defaults(&plane, "opt-in").await?);
    let sent = async || {
        let page = api.read_text("/metrics").await?;
        let series =
            page.lines().filter(|it| it.starts_with("apiserver_watch_events_total") && it.contains("\"pods\""));
        anyhow::Ok(series.filter_map(|line| line.rsplit(' ').next()?.parse::<u32>().ok()).sum::<u32>())
    };
    // A watch is logged when it ends, so the one before it has ended too.
    let is_narrow = |line: &str| line.contains("/pods?watch") && line.contains("labelSelector");
    eventually("a narrow watch", async || Ok(plane.audit_of(is_narrow)?.pop())).await?;

    let before = sent().await?;
    let spec = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "main"}]});
    for _ in 0..100 {
        api.create(&json!({"kind": "Pod", "metadata": {"generateName": "web-"}, "spec": spec})).await?;
    }
    let job = json!({"managedBy": jobwright_wit::names::MANAGED_BY, "template": {"spec": spec}});
    api.create(&json!({"kind": "Job", "metadata": {"name": "work"}, "spec": job})).await?;
    // The server has a watch of its own, which gets all 101. Each watch also gets a bookmark or two.
    let news =
        eventually("news of the Job's pod", async || Ok(Some(sent().await? - before).filter(|it| *it > 101))).await?;
    assert!(news < 120, "the server sent {news} events");
    Ok(())
}
