//! The watches of one term, and the queue in which their news waits for the loop.

use std::collections::HashSet;
use std::sync::Arc;

use jobwright_cluster::{Cluster, Follower, Listener, WatchReport, watched_path};
use jobwright_driver::{JOB_POD_LABEL, Notice, Resource};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};
use tokio::task::JoinSet;

/// The reports that may wait for the loop, and their bytes. Beyond either the watches wait, which bounds their memory.
pub const BACKLOG: usize = 256;
const BACKLOG_BYTES: usize = 4 << 20;

/// Dropping it ends the watches.
pub struct Watches {
    queue: mpsc::Receiver<Queued>,
    sender: mpsc::Sender<Queued>,
    followers: JoinSet<()>,
    interrupted: HashSet<Resource>,
    pod_selector: watch::Sender<Option<&'static str>>,
}

struct Queued {
    resource: Resource,
    report: WatchReport,
    /// Its share of [`BACKLOG_BYTES`], which is free again once it has left the queue.
    _bytes: OwnedSemaphorePermit,
}

/// One watch's end of the queue.
struct QueueSender {
    resource: Resource,
    sender: mpsc::Sender<Queued>,
    free_bytes: Arc<Semaphore>,
}

impl Watches {
    /// Nothing is watched until [`Self::start`].
    pub fn new() -> Self {
        let (sender, queue) = mpsc::channel(BACKLOG);
        Self {
            queue,
            sender,
            followers: JoinSet::new(),
            interrupted: HashSet::new(),
            pod_selector: watch::Sender::new(None),
        }
    }

    pub fn start(&mut self, cluster: &Cluster, namespace: Option<&str>) {
        let free_bytes = Arc::new(Semaphore::new(BACKLOG_BYTES));
        for resource in Resource::WATCHED {
            let listener = QueueSender { resource, sender: self.sender.clone(), free_bytes: Arc::clone(&free_bytes) };
            let mut follower = Follower::new(cluster.clone(), watched_path(resource, namespace), listener);
            if resource == Resource::Pods {
                follower = follower.narrowed_by(self.pod_selector.subscribe());
            }
            // No count and no run depends on the history, so the controller works without the right to read it.
            self.followers.spawn(follower.optional(resource == Resource::ConfigMaps).run());
        }
    }

    /// Narrows or widens the watch of pods, as the driver asks.
    pub fn handle_notice(&self, notice: &Notice) {
        match notice {
            Notice::PodWatchNarrowed => _ = self.pod_selector.send_replace(Some(JOB_POD_LABEL)),
            Notice::PodWatchWidened { .. } => _ = self.pod_selector.send_replace(None),
            _ => {}
        }
    }

    pub fn stop(&mut self) {
        self.followers.abort_all();
    }

    /// Whether changes may be going unseen.
    pub fn is_interrupted(&self) -> bool {
        !self.interrupted.is_empty()
    }

    /// It may be cancelled.
    pub async fn next(&mut self) -> Option<(Resource, WatchReport)> {
        self.queue.recv().await.map(|queued| self.note(queued))
    }

    pub fn try_next(&mut self) -> Option<(Resource, WatchReport)> {
        self.queue.try_recv().ok().map(|queued| self.note(queued))
    }

    fn note(&mut self, Queued { resource, report, .. }: Queued) -> (Resource, WatchReport) {
        match report {
            WatchReport::Interrupted => _ = self.interrupted.insert(resource),
            WatchReport::Resumed => _ = self.interrupted.remove(&resource),
            WatchReport::Change(_) | WatchReport::Invalidated => {}
        }
        (resource, report)
    }
}

impl Listener for QueueSender {
    async fn handle_report(&self, report: WatchReport) {
        let size = match &report {
            WatchReport::Change(change) => change.object().map_or(0, str::len),
            _ => 0,
        };
        // An object that is larger than the whole backlog has the queue to itself.
        let share = size.min(BACKLOG_BYTES) as u32;
        if let Ok(bytes) = Arc::clone(&self.free_bytes).acquire_many_owned(share).await {
            // The queue closes only as the watches end.
            let _ = self.sender.send(Queued { resource: self.resource, report, _bytes: bytes }).await;
        }
    }
}
