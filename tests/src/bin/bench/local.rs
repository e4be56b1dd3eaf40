//! The measurements that need no control plane.

use std::alloc::System;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use cap::Cap;
use jobwright_driver::{Call, Config, Core, Driver, Kind, NoPlugins, ObjectRef, Resource, WatchEvent};
use jobwright_sandbox::WasmCore;
use jobwright_sim::Native;
use jobwright_tests::inputs::{self, NOW};
use jobwright_tests::programs::{self, checkout};
use jobwright_wit::Mode;
use serde_json::{Value, json};

use crate::quantile;

fn median_seconds(runs: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let times = (0..runs).map(|_| {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64())
    });
    Ok(quantile(times.collect::<Result<Vec<_>>>()?, 0.5))
}

pub fn calls() -> Result<()> {
    let object = ObjectRef { kind: Kind::Job, namespace: "default".into(), name: "work".into(), uid: "job".into() };
    let (mut sandboxed, mut native) = (WasmCore::embedded()?, Native::<jobwright_guest::Core>::default());
    for pods in [1, 100, 10_000] {
        let call = Call::Job(inputs::indexed_job(pods, "", 0..pods));
        let time = |core: &mut dyn Core| median_seconds(51, || Ok(core.decide(&object, &call).map(drop)?));
        let (sandboxed, native) = (time(&mut sandboxed)? * 1e6, time(&mut native)? * 1e6);
        println!(
            "  {pods:6} pods: {sandboxed:8.0} µs sandboxed, {native:8.0} µs native, ratio {:.1}",
            sandboxed / native
        );
    }
    Ok(())
}

pub fn week() -> Result<()> {
    let seconds = median_seconds(3, || {
        let mut command = programs::jobwright()?;
        command
            .arg("simulate")
            .arg(checkout().join("examples/five-minutes.yaml"))
            .arg("--for=7d")
            .stdout(Stdio::null());
        ensure!(command.status()?.success(), "the simulation failed");
        Ok(())
    })?;
    println!("  {seconds:.2} s, median of 3");
    Ok(())
}

/// Counts what is allocated. The resident size would also count what the allocator has kept of earlier work.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

/// The machine's speed drifts, so the sizes take turns, and each turn does the same amount of work.
pub fn growth() -> Result<()> {
    const SIZES: [(u32, u32, u32); 2] = [(10_000, 500, 10), (100_000, 5_000, 1)];
    let mut core = WasmCore::embedded()?;
    let memory = SIZES.map(|(pods, cronjobs, _)| {
        let before = HEAP.allocated();
        let _held = plan_all(&mut core, pods, cronjobs);
        (HEAP.allocated() - before) as f64 / f64::from(1 << 20)
    });
    let mut turn = |(pods, cronjobs, repeats): (u32, u32, u32)| {
        (0..repeats).map(|_| plan_all(&mut core, pods, cronjobs).1).sum::<f64>() / f64::from(repeats)
    };
    let rounds: Vec<_> = (0..7).map(|_| SIZES.map(&mut turn)).collect();
    for (size, (pods, cronjobs, _)) in SIZES.into_iter().enumerate() {
        let busy = quantile(rounds.iter().map(|round| round[size]), 0.5);
        println!("  {pods:6} pods, {cronjobs:4} CronJobs: {busy:.2} s, {:.1} MiB", memory[size]);
    }
    let time = quantile(rounds.iter().map(|[usual, large]| large / usual), 0.5);
    println!("  ratio: time {time:.1}, memory {:.1}", memory[1] / memory[0]);
    Ok(())
}

/// A driver, and the seconds that it took from the first listed object until each had been planned once.
fn plan_all(core: &mut WasmCore, pods: u32, cronjobs: u32) -> (Driver, f64) {
    let (mut driver, mut busy) = (Driver::new(Config::new(Mode::Replace, 1)), 0.0);
    let mut timed = |work: &mut dyn FnMut()| {
        let start = Instant::now();
        work();
        busy += start.elapsed().as_secs_f64();
    };
    let lists = [
        (Resource::Pods, pods, pod as fn(u32) -> Value),
        (Resource::Jobs, pods / 100, job),
        (Resource::CronJobs, cronjobs, cronjob),
    ];
    for (resource, count, object) in lists {
        for json in (0..count).map(|number| object(number).to_string()) {
            timed(&mut || driver.handle_watch(NOW, resource, WatchEvent::Listed(&json)));
        }
        timed(&mut || driver.handle_watch(NOW, resource, WatchEvent::ListEnded { resource_version: "2" }));
    }
    timed(&mut || while driver.step(NOW, core, &mut NoPlugins) {});
    (driver, busy)
}

fn uid(kind: u8, number: u32) -> String {
    format!("0000000{kind}-0000-4000-8000-{number:012}")
}

fn metadata(kind: u8, number: u32) -> Value {
    let (name, created) = (format!("work-{number}"), "2025-01-01T00:00:00Z");
    json!({"name": name, "namespace": "default", "uid": uid(kind, number), "resourceVersion": "1", "creationTimestamp": created})
}

fn pod(number: u32) -> Value {
    let (mut metadata, job) = (metadata(1, number), number / 100);
    metadata["labels"] = json!({"batch.kubernetes.io/controller-uid": uid(2, job)});
    metadata["finalizers"] = json!([jobwright_wit::names::TRACKING_FINALIZER]);
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": format!("work-{job}"), "uid": uid(2, job), "controller": true});
    metadata["ownerReferences"] = json!([owner]);
    json!({"metadata": metadata, "spec": {"nodeName": "node-1"}, "status": {"phase": "Running"}})
}

fn job(number: u32) -> Value {
    let selector = json!({"matchLabels": {"batch.kubernetes.io/controller-uid": uid(2, number)}});
    let mut job = crate::objects::job("", json!({"completions": 100, "parallelism": 100, "selector": selector}));
    job["metadata"] = metadata(2, number);
    job
}

fn cronjob(number: u32) -> Value {
    let template = json!({"spec": crate::objects::job("", json!({}))["spec"]});
    json!({"metadata": metadata(3, number), "spec": {"schedule": "0 3 * * *", "jobTemplate": template}})
}
