//! What others in the cluster cost a small Job, and the controller.

use std::time::{Duration, Instant};

use anyhow::Result;
use jobwright_tests::api::Api;
use jobwright_tests::control_plane::{ControlPlane, READY};
use serde_json::json;

use crate::arena::{Arena, Contender, StockBudget, start_jobwright, start_stock, wait_for_controller};
use crate::kubelet::Fate;
use crate::objects::{create, cronjob, for_each, job, jobs, pod_spec};
use crate::{Figures, quantile, usage};

/// Stock starts such a CronJob only once a minute, so its side has far less to do.
pub async fn greedy(contender: Contender) -> Result<Figures> {
    let mut arena = Arena::new(contender, StockBudget::Default, Fate::EndsAtOnce).await?;
    let neighbour = arena.plane.namespace("greedy").await?;
    create(&neighbour, jobs(100, json!({})).map(|job| cronjob("@every 1s", &job))).await?;
    // Stock is through with the first minute's runs by then.
    tokio::time::sleep(Duration::from_secs(25)).await;
    let (mut to_pod, mut to_end) = (Vec::new(), Vec::new());
    for name in (0..5).map(|number| format!("small-{number}")) {
        let start = Instant::now();
        arena.api.create(&job(&name, json!({}))).await?;
        arena.until(|progress| progress.ended.contains_key(&name) && progress.with_pod.contains_key(&name)).await?;
        let progress = arena.progress.borrow();
        to_pod.push((progress.with_pod[&name] - start).as_secs_f64());
        to_end.push((progress.ended[&name] - start).as_secs_f64());
    }
    Ok(vec![
        ("until its pod exists, p50, s".into(), quantile(to_pod, 0.5)),
        ("until Complete, p50, s".into(), quantile(to_end, 0.5)),
    ])
}

pub async fn bystanders(contender: Contender) -> Result<Figures> {
    const COUNT: usize = 20_000;
    let plane = ControlPlane::start().await?;
    let (api, names) = (plane.namespace("web").await?, || (0..COUNT).map(|number| format!("web-{number}")));
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "web", "controller": true});
    let metadata = |name| json!({"name": name, "ownerReferences": [owner]});
    create(&api, names().map(|name| json!({"kind": "Pod", "metadata": metadata(name), "spec": pod_spec()}))).await?;

    let controller = match contender {
        Contender::Jobwright => {
            let mut controller = start_jobwright(&plane, &["--mode=observe"])?;
            controller.wait_for_output(READY).await.map(|()| controller)?
        }
        Contender::Stock => {
            let controller = start_stock(&plane, StockBudget::Default)?;
            wait_for_controller(&plane).await.map(|()| controller)?
        }
    };
    plane.wait_for_quiet(Duration::from_secs(2)).await?;
    let (cpu_at_start, sent_at_start) = (usage::cpu_seconds(controller.id())?, pod_events_sent(&api).await?);
    let change = json!({"metadata": {"annotations": {"changed": "true"}}});
    for_each(names(), async |name| api.patch("pods", &name, &change).await.map(drop)).await?;
    tokio::time::sleep(Duration::from_secs(2)).await;
    Ok(vec![
        ("controller CPU to start, s".into(), cpu_at_start),
        ("controller CPU for the changes, s".into(), usage::cpu_seconds(controller.id())? - cpu_at_start),
        // The server has a watch of its own, which gets as many events for the changes as it got for the creations.
        ("watch events sent to the controller".into(), pod_events_sent(&api).await? - 2.0 * sent_at_start),
        ("controller peak memory, MiB".into(), usage::mebibytes(controller.id(), "VmHWM")?),
    ])
}

async fn pod_events_sent(api: &Api) -> Result<f64> {
    Ok(usage::metric(&api.read_text("/metrics").await?, "apiserver_watch_events_total", "resource=\"pods\""))
}
