//! The Jobs and CronJobs that the workloads are made of.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use jobwright_tests::api::Api;
use serde_json::{Value, json};

/// How many requests the benchmark itself has in flight.
pub const AT_ONCE: usize = 8;

pub fn pod_spec() -> Value {
    json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "main"}]})
}

pub fn job(name: &str, mut spec: Value) -> Value {
    spec["template"] = json!({"spec": pod_spec()});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec})
}

pub fn jobs(count: usize, spec: Value) -> impl Iterator<Item = Value> {
    (0..count).map(move |number| job(&format!("job-{number}"), spec.clone()))
}

/// The CronJob of the same name, which runs this Job.
pub fn cronjob(schedule: &str, job: &Value) -> Value {
    let spec = json!({"schedule": schedule, "jobTemplate": {"spec": job["spec"]}});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": job["metadata"], "spec": spec})
}

pub async fn create(api: &Api, objects: impl IntoIterator<Item = Value>) -> Result<()> {
    for_each(objects, async |object| api.create(&object).await.map(drop)).await
}

pub async fn for_each<T>(items: impl IntoIterator<Item = T>, work: impl AsyncFn(T) -> Result<()>) -> Result<()> {
    stream::iter(items).map(Ok).try_for_each_concurrent(AT_ONCE, |item| work(item)).await
}
