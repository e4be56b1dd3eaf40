//! Following a collection: a list, then watches that go on from its version, for as long as anyone listens.
//!
//! kube's `watcher` is not used because it hides the version of a list, which the driver needs to tell
//! whether the list is older than its own writes.

use std::time::{Duration, Instant};

use http::Method;
use http_body_util::BodyExt;
use jobwright_driver::{Refusal, WatchEvent};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::{ApiError, Cluster, Payload, with_query};

/// The server is asked to end each watch after this long, so a longer silence means a dead connection.
/// Going on costs one request: the server sends a bookmark just before the end.
const WATCH_TIME: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(8);

/// An owned [`WatchEvent`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    ListBegan,
    Listed(String),
    ListEnded { resource_version: String },
    Applied(Revision, String),
    Deleted(Revision, String),
}

/// An owned [`jobwright_driver::Revision`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    /// A bookmark has none.
    #[serde(default)]
    uid: String,
    resource_version: String,
}

impl Revision {
    fn borrowed(&self) -> jobwright_driver::Revision<'_> {
        jobwright_driver::Revision { uid: &self.uid, resource_version: &self.resource_version }
    }
}

impl Change {
    pub fn as_event(&self) -> WatchEvent<'_> {
        match self {
            Self::ListBegan => WatchEvent::ListBegan,
            Self::Listed(object) => WatchEvent::Listed(object),
            Self::ListEnded { resource_version } => WatchEvent::ListEnded { resource_version },
            Self::Applied(revision, object) => WatchEvent::Applied(revision.borrowed(), object),
            Self::Deleted(revision, object) => WatchEvent::Deleted(revision.borrowed(), object),
        }
    }
}

/// Sends every change of the collection at `path`, with `tag`, until the receiver is dropped. It outlasts any error.
pub async fn follow<T: Copy>(cluster: Cluster, path: String, tag: T, changes: mpsc::Sender<(T, Change)>) {
    let follower = Follower { cluster, path, tag, changes: changes.clone(), version: None };
    tokio::select! {
        () = follower.run() => {}
        () = changes.closed() => {}
    }
}

struct Follower<T> {
    cluster: Cluster,
    path: String,
    tag: T,
    changes: mpsc::Sender<(T, Change)>,
    /// Where the next watch begins. Without one, a list is due.
    version: Option<String>,
}

impl<T: Copy> Follower<T> {
    async fn run(mut self) {
        let mut delay = FIRST_RETRY;
        let mut jitter = fastrand::Rng::with_seed(crate::random_seed());
        loop {
            let began = Instant::now();
            let result = self.list_and_watch().await;
            if began.elapsed() > LAST_RETRY {
                delay = FIRST_RETRY;
            }
            let mut asked = Duration::ZERO;
            match result {
                Ok(()) if began.elapsed() > LAST_RETRY => continue,
                Ok(()) => {}
                Err(ApiError::Refused(refusal)) if is_out_of_reach(&refusal) => {
                    tracing::info!(path = self.path, "the watch cannot go on from where it was; listing again");
                    self.version = None;
                }
                Err(error) => {
                    tracing::warn!(path = self.path, error = error.to_string(), "the watch broke; retrying");
                    match error {
                        ApiError::Refused(Refusal { retry_after_seconds: Some(seconds), .. }) => {
                            asked = Duration::from_secs(seconds.min(60).into());
                        }
                        // Going on would only meet the same event again.
                        ApiError::Malformed { .. } => self.version = None,
                        _ => {}
                    }
                }
            }
            tokio::time::sleep(asked.max(delay.mul_f64(0.5 + jitter.f64() / 2.0))).await;
            delay = (delay * 2).min(LAST_RETRY);
        }
    }

    async fn list_and_watch(&mut self) -> Result<(), ApiError> {
        let version = match &self.version {
            Some(version) => version.clone(),
            None => self.list().await?,
        };
        let seconds = WATCH_TIME.as_secs().to_string();
        let query =
            [("watch", "1"), ("allowWatchBookmarks", "1"), ("timeoutSeconds", &seconds), ("resourceVersion", &version)];
        let path = with_query(&self.path, &query);
        self.version = Some(version);

        let cluster = self.cluster.clone();
        let mut body = cluster.within(PATIENCE, cluster.open(Method::GET, &path, Payload::None)).await?;
        let mut unfinished = Vec::new();
        loop {
            let next = async { body.frame().await.transpose().map_err(|error| cluster.lost(&error)) };
            let Some(frame) = cluster.within(WATCH_TIME + PATIENCE, next).await? else { return Ok(()) };
            let Ok(data) = frame.into_data() else { continue };
            for piece in data.split_inclusive(|&byte| byte == b'\n') {
                unfinished.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    self.handle_line(&String::from_utf8_lossy(&unfinished)).await?;
                    unfinished.clear();
                }
            }
        }
    }

    async fn list(&self) -> Result<String, ApiError> {
        let mut page = self.cluster.page(&self.path, None).await?;
        self.send(Change::ListBegan).await;
        loop {
            for item in page.items {
                self.send(Change::Listed(item)).await;
            }
            let Some(token) = page.more else { break };
            page = self.cluster.page(&self.path, Some(&token)).await?;
        }
        self.send(Change::ListEnded { resource_version: page.resource_version.clone() }).await;
        Ok(page.resource_version)
    }

    async fn handle_line(&mut self, line: &str) -> Result<(), ApiError> {
        #[derive(Deserialize)]
        struct Event<'a> {
            r#type: &'a str,
            #[serde(borrow)]
            object: &'a RawValue,
        }
        #[derive(Deserialize)]
        struct Object {
            metadata: Revision,
        }
        #[derive(Deserialize)]
        struct Status {
            code: u16,
        }

        let event: Event = self.cluster.decode(line)?;
        let object = event.object.get();
        if event.r#type == "ERROR" {
            let Status { code } = self.cluster.decode(object)?;
            return Err(ApiError::Refused(Refusal::from_response(code, None, object)));
        }
        let Object { metadata } = self.cluster.decode(object)?;
        match event.r#type {
            "ADDED" | "MODIFIED" => self.send(Change::Applied(metadata.clone(), object.into())).await,
            "DELETED" => self.send(Change::Deleted(metadata.clone(), object.into())).await,
            _ => {}
        }
        self.version = Some(metadata.resource_version);
        Ok(())
    }

    /// A closed channel ends [`follow`] by itself.
    async fn send(&self, change: Change) {
        let _ = self.changes.send((self.tag, change)).await;
    }
}

/// The server has forgotten the version, or, after a restore of etcd, has not got that far.
fn is_out_of_reach(refusal: &Refusal) -> bool {
    refusal.code == 410 || refusal.causes.iter().any(|cause| cause == "ResourceVersionTooLarge")
}
