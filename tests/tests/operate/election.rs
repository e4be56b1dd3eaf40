//! Real processes that compete for the Lease.

use anyhow::{Context, Result};
use jobwright_tests::{
    api::{Api, condition, meta},
    control_plane::ControlPlane,
    process::{Process, Signal},
    wait::eventually,
};
use tokio::sync::watch;

use crate::{
    proxy::{Fault, Proxy, Seen},
    rig::{self, READY, assert_says, fetch, jobwright, shared, wait_for_status},
    workload::{self, end_pods, is_of, is_tracked, job},
};

const COMPLETIONS: u32 = 8;
const PARALLELISM: u32 = 4;
const JOBS_AT_ONCE: usize = 3;

struct Replica {
    name: &'static str,
    process: Process,
    proxy: Proxy,
}

impl Replica {
    async fn start(plane: &ControlPlane, api: &Api, name: &'static str, lease: &str) -> Result<Self> {
        let proxy = Proxy::start(plane).await?;
        let mut command = jobwright("run", &proxy.kubeconfig, api)?;
        command.args(["--leader-elect-lease-duration", lease, "--kube-api-qps=50"]).env("HOSTNAME", name);
        Ok(Self { name, process: plane.spawn(&mut command)?, proxy })
    }
}

async fn holder(api: &Api) -> Result<Option<String>> {
    let lease = api.get("leases", "jobwright").await?.unwrap_or_default();
    Ok(lease["spec"]["holderIdentity"].as_str().and_then(|holder| holder.split('_').next()).map(Into::into))
}

/// Takes out the replica that leads, once it is seen to work.
async fn take_leader(api: &Api, replicas: &mut Vec<Replica>) -> Result<Replica> {
    let position = eventually("a working leader", async || {
        let holder = holder(api).await?;
        let position = replicas.iter().position(|replica| Some(replica.name) == holder.as_deref());
        Ok(position.filter(|&position| replicas[position].proxy.take_seen().iter().any(Seen::creates_pod)))
    });
    let position = position.await?;
    Ok(replicas.remove(position))
}

/// Keeps a few Jobs running, with pods that succeed at once, until told to stop and the last has completed.
async fn load(api: &Api, stop: watch::Receiver<bool>) -> Result<()> {
    eventually("the load to end", async || {
        end_pods(api, "Succeeded", |_| true).await?;
        let jobs = api.list("jobs").await?;
        let running = jobs.iter().filter(|job| condition(job, "Complete").is_none()).count();
        if !*stop.borrow() && running < JOBS_AT_ONCE {
            api.create(&job(&format!("load-{}", jobs.len()), COMPLETIONS, PARALLELISM)).await?;
        }
        Ok((*stop.borrow() && running == 0).then_some(()))
    })
    .await
}

#[test]
fn every_pod_is_counted_once_while_leaders_freeze_die_and_retire() -> Result<()> {
    shared(async |plane| {
        let (api, (stop, stopped)) = (plane.namespace("election").await?, watch::channel(false));
        let mut replicas = Vec::new();
        for name in ["a", "b"] {
            replicas.push(Replica::start(plane, &api, name, "6s").await?);
        }
        let faults = async {
            let mut frozen = take_leader(&api, &mut replicas).await?;
            frozen.process.signal(Signal::SIGSTOP)?;
            api.create(&job("after-freeze", COMPLETIONS, PARALLELISM)).await?;
            let mut killed = take_leader(&api, &mut replicas).await?;
            let waits = frozen.process.output().matches("Standing by").count();
            frozen.process.signal(Signal::SIGCONT)?;
            rig::wait_for_count(&mut frozen.process, "Standing by", waits + 1).await?;
            let late =
                frozen.proxy.take_seen().into_iter().find(|it| (it.url.clone() + &it.body).contains("after-freeze"));
            assert!(late.is_none(), "a deposed leader sent {late:?}");
            assert_says(&fetch(&frozen.process, "/metrics")?.1, &["jobwright_leader 0"]);
            wait_for_status(&frozen.process, "/readyz", 200).await?;

            replicas.extend([frozen, Replica::start(plane, &api, "c", "6s").await?]);
            killed.process.signal(Signal::SIGKILL)?;
            let mut retired = take_leader(&api, &mut replicas).await?;
            retired.process.signal(Signal::SIGTERM)?;
            assert!(retired.process.wait_for_exit().await?.success());
            let last = take_leader(&api, &mut replicas).await?;
            stop.send(true)?;
            anyhow::Ok(last)
        };
        let (_last, ()) = tokio::try_join!(faults, load(&api, stopped))?;

        let pods = api.wait_for_list("pods", |pods| !pods.iter().any(is_tracked)).await?;
        let jobs = api.list("jobs").await?;
        for job in &jobs {
            let made = pods.iter().filter(|pod| is_of(pod, meta(job, "name"))).count() as u64;
            let counted = job["status"]["succeeded"].as_u64().context("no count")?;
            assert!((COMPLETIONS.into()..=made).contains(&counted), "{made} pods gave {}", job["status"]);
            assert!(job["status"]["failed"].is_null(), "{}", job["status"]);
        }
        // Only the creations that the frozen and the killed leader had in flight can be too many.
        assert!(pods.len() <= jobs.len() * COMPLETIONS as usize + 2 * JOBS_AT_ONCE * PARALLELISM as usize);
        Ok(())
    })
}

#[test]
fn a_leader_that_cannot_renew_stops_and_starts_afresh_and_sigterm_waits_for_its_writes() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("renewal").await?;
        let Replica { mut process, proxy, .. } = Replica::start(plane, &api, "only", "12s").await?;
        process.wait_for_output(READY).await?;

        let terms = process.output().matches(READY).count();
        proxy.spoil(|seen| seen.url.contains("/leases").then_some(Fault::Drop));
        process.wait_for_output("Cannot bid for the Lease").await?;
        api.create(&job("waiting", 1, 1)).await?;
        wait_for_status(&process, "/readyz", 503).await?;
        wait_for_status(&process, "/healthz", 200).await?;
        let bids = process.output().matches("Cannot bid").count();
        rig::wait_for_count(&mut process, "Cannot bid", bids + 2).await?;
        assert!(!proxy.take_seen().iter().any(Seen::creates_pod));

        proxy.spoil(|seen| seen.creates_pod().then_some(Fault::Hold));
        rig::wait_for_count(&mut process, READY, terms + 1).await?;
        proxy.wait_for(Seen::creates_pod).await?;
        process.signal(Signal::SIGTERM)?;
        process.wait_for_output("Stopping").await?;
        assert_eq!(holder(&api).await?.as_deref(), Some("only"));
        proxy.heal();
        assert!(process.wait_for_exit().await?.success());
        assert_eq!(holder(&api).await?, None);
        workload::wait_for_pod(&api, "waiting").await
    })
}

#[test]
fn an_idle_leader_writes_nothing_but_its_lease() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("idle").await?;
        let replica = Replica::start(plane, &api, "only", "6s").await?;
        api.create(&job("done", 1, 1)).await?;
        workload::wait_for_pod(&api, "done").await?;
        end_pods(&api, "Succeeded", |_| true).await?;
        api.wait_for_list("pods", |pods| !pods.iter().any(is_tracked)).await?;
        let last = ["SuccessfulCreate", "Completed"];
        api.wait_for_list("events", |events| last.iter().all(|it| events.iter().any(|event| event["reason"] == *it)))
            .await?;

        // A new leader also notes which core it runs, once.
        api.wait_for("configmaps", "jobwright-core-status", |_| true).await?;

        replica.proxy.take_seen();
        let mut writes = Vec::new();
        eventually("five writes", async || {
            writes.extend(replica.proxy.take_seen().into_iter().filter(|seen| !seen.method.is_safe()));
            Ok((writes.len() >= 5).then_some(()))
        })
        .await?;
        assert!(writes.iter().all(|write| write.url.contains("/leases")), "{writes:?}");
        Ok(())
    })
}
