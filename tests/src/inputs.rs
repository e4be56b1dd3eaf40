//! Made-up inputs of any size, for the tests and benchmarks of scale.

use jobwright_wit::{Claim, Context, Duty, Instant, JobInput, Mode, Phase, Pod, Subject};
use serde_json::json;

pub const NOW: Instant = 1_735_689_600_000;

/// A running Indexed Job with a ready pod for each of `active`.
pub fn indexed_job(completions: u32, completed: &str, active: impl Iterator<Item = u32>) -> JobInput {
    let pod = |index| Pod {
        phase: Phase::Running,
        tracked: true,
        ready: true,
        node: Some("node-1".into()),
        index: Some(index),
        ..Pod::new(format!("work-{index:06}-x7k2p"), format!("00000000-0000-4000-8000-{index:012}"), Claim::Owned, NOW)
    };
    let object = json!({
        "metadata": {"name": "work", "namespace": "default", "uid": "job", "creationTimestamp": "2025-01-01T00:00:00Z"},
        "spec": {"completionMode": "Indexed", "completions": completions, "parallelism": completions.min(100_000)},
        "status": {"startTime": "2025-01-01T00:00:00Z", "completedIndexes": completed},
    });
    JobInput {
        context: Context::new(NOW, Mode::Replace, Duty::Run),
        job: Subject { object: object.to_string(), record_room: 200_000, extensions: Vec::new() },
        parent: None,
        pods: active.map(pod).collect(),
        departed: Vec::new(),
        extensions: Vec::new(),
    }
}
