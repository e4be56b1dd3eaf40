//! A network and a server that fail, and a server that asks for a rest.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::{
    proxy::{Fault, Proxy, Seen},
    rig::{self, alone, shared},
    workload::{self, is_of, job},
};

#[test]
fn watches_survive_dropped_connections_a_restart_and_expiry() -> Result<()> {
    alone(async |plane| {
        let (api, proxy) = (plane.namespace("watches").await?, Proxy::start(plane).await?);
        let mut controller = rig::start(plane, &proxy.kubeconfig, &api, &[]).await?;
        workload::run(&api, &job("before", 1, 1)).await?;

        proxy.take_seen();
        proxy.cut_connections();
        workload::run(&api, &job("resumed", 1, 1)).await?;
        assert!(!proxy.take_seen().iter().any(lists_pods), "a dropped connection cost a list");

        api.create(&job("across", 3, 1)).await?;
        workload::wait_for_pod(&api, "across").await?;
        let mut waiter = plane.spawn(rig::jobwright("wait", &proxy.kubeconfig, &api)?.arg("job/across"))?;
        proxy.wait_for(|seen| seen.is_watch() && seen.url.contains("across")).await?;
        let breaks = controller.output().matches("the watch broke").count();
        plane.stop_api_server().await;
        rig::wait_for_count(&mut controller, "the watch broke", breaks + 3).await?;
        rig::wait_for_status(&controller, "/healthz", 200).await?;
        plane.start_api_server().await?;
        assert_eq!(workload::complete(&api, "across").await?["status"]["succeeded"], 3);
        assert!(waiter.wait_for_exit().await?.success(), "{}", waiter.output());

        // Since its restart, the server answers a watch from the first version with 410 Gone.
        api.create(&job("missed", 1, 1)).await?;
        workload::wait_for_pod(&api, "missed").await?;
        proxy.spoil(|seen| seen.is_watch().then_some(Fault::Outdate));
        proxy.take_seen();
        proxy.cut_connections();
        workload::complete(&api, "missed").await?;
        proxy.wait_for(lists_pods).await?;
        proxy.heal();
        workload::run(&api, &job("after", 1, 1)).await?;
        assert_eq!(api.list("pods").await?.len(), 7);
        Ok(())
    })
}

fn lists_pods(seen: &Seen) -> bool {
    seen.lists("pods")
}

fn watches_pods(seen: &Seen) -> bool {
    seen.is_watch() && seen.url.contains("/pods?")
}

#[test]
fn a_leader_whose_connections_go_silent_is_not_ready_until_it_watches_again() -> Result<()> {
    shared(async |plane| {
        let (api, proxy) = (plane.namespace("silence").await?, Proxy::start(plane).await?);
        let controller = rig::start(plane, &proxy.kubeconfig, &api, &[]).await?;
        workload::run(&api, &job("before", 1, 1)).await?;
        rig::wait_for_status(&controller, "/readyz", 200).await?;

        // Holding the new watches keeps it blind for long enough to be asked.
        proxy.take_seen();
        proxy.spoil(|seen| seen.is_watch().then_some(Fault::Hold));
        proxy.silence_connections();
        api.create(&job("unseen", 1, 1)).await?;
        rig::wait_for_status(&controller, "/readyz", 503).await?;
        assert_eq!(rig::fetch(&controller, "/healthz")?.0, 200);
        rig::assert_says(&rig::fetch(&controller, "/metrics")?.1, &["jobwright_leader 1"]);

        proxy.heal();
        workload::complete(&api, "unseen").await?;
        rig::wait_for_status(&controller, "/readyz", 200).await?;
        let seen = proxy.take_seen();
        assert!(!seen.iter().any(lists_pods), "silence cost a list");
        assert!(seen.iter().filter(|seen| seen.is_watch()).all(|seen| seen.url.contains("timeoutSeconds=10&")));
        Ok(())
    })
}

#[test]
fn the_watches_reconnect_as_soon_as_the_lease_meets_silence() -> Result<()> {
    shared(async |plane| {
        let (api, proxy) = (plane.namespace("reconnect").await?, Proxy::start(plane).await?);
        let mut controller = plane.spawn(&mut rig::jobwright("run", &proxy.kubeconfig, &api)?)?;
        controller.wait_for_output(rig::READY).await?;
        proxy.wait_for(watches_pods).await?;

        // These watches have just had news, so the Lease's timeout is due long before their own.
        workload::run(&api, &job("before", 1, 1)).await?;
        // The Job's last requests could open a sound connection, which the Lease would then go on using.
        for _ in 0..2 {
            proxy.take_seen();
            proxy.wait_for(|seen| seen.url.contains("/leases/") && !seen.is_watch()).await?;
        }
        proxy.silence_connections();
        workload::run(&api, &job("after", 1, 1)).await?;
        let log = controller.output();
        rig::assert_says(&log, &["Cannot renew the Lease"]);
        let has_timed_out = |line: &str| line.contains("the watch broke") && line.contains("/jobs");
        assert!(!log.lines().any(has_timed_out), "a watch waited for its own timeout:\n{log}");
        Ok(())
    })
}

/// These bounds are all "no sooner than", which a slow machine can only help.
#[test]
fn requests_keep_to_the_budget_and_are_not_repeated_blindly() -> Result<()> {
    shared(async |plane| {
        let (api, proxy) = (plane.namespace("budget").await?, Proxy::start(plane).await?);
        let _controller =
            rig::start(plane, &proxy.kubeconfig, &api, &["--kube-api-qps=10", "--kube-api-burst=3"]).await?;

        let began = Instant::now();
        workload::run(&api, &job("wide", 15, 15)).await?;
        // Storing the core and its status is outside the budget. The core's base64 can spell any word, but has no quote.
        let is_about_job = |seen: &Seen| seen.url.contains("/wide") || seen.body.contains("\"wide");
        let writes: Vec<_> = proxy.take_seen().into_iter().filter(is_about_job).collect();
        assert!(writes.len() > 15);
        for (sent, seen) in writes.iter().enumerate() {
            let allowed = 3.0 + 10.0 * (seen.at - began).as_secs_f64();
            assert!(sent as f64 + 1.0 <= allowed + 0.1, "request {sent} went when the budget allowed {allowed:.1}");
        }

        for (asked, least) in [(2, 1_990), (0, 990)] {
            proxy.spoil_one(Fault::Throttle(asked), Seen::creates_pod);
            workload::run(&api, &job(&format!("throttled-{asked}"), 1, 1)).await?;
            let tries: Vec<_> = proxy.take_seen().into_iter().filter(Seen::creates_pod).collect();
            assert_eq!(tries.len(), 2);
            assert!(tries[1].at - tries[0].at >= Duration::from_millis(least), "no rest after Retry-After: {asked}");
        }

        proxy.spoil_one(Fault::LoseReply, Seen::creates_pod);
        workload::run(&api, &job("unanswered", 1, 1)).await?;
        assert_eq!(api.list("pods").await?.iter().filter(|pod| is_of(pod, "unanswered")).count(), 1);
        Ok(())
    })
}
