//! Following a collection: a list, then watches that go on from its version, for as long as anyone listens.
//!
//! kube's `watcher` is not used because it hides the version of a list, which the driver needs to tell
//! whether the list is older than its own writes.
//!
//! A restore of etcd takes the server back to an earlier version. The server then accepts a watch from a version that
//! it has not reached, and sends nothing. So a watch that broke or stayed silent is resumed only after a look at the
//! server's version. After an outage even that proves nothing, because new writes may have made up the difference.

use std::time::{Duration, Instant};

use http::Method;
use http_body_util::BodyExt;
use jobwright_driver::Refusal;
use kube::client::Body;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, watch};

use crate::change::{CollectionChange, Revision};
use crate::client::{Cluster, Payload, with_query};
use crate::error::ApiError;
use crate::list::Cursor;
use crate::seed::random_seed;

/// The server is asked to end each watch after this long, so that a dead connection shows by its silence.
const WATCH_TIME: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(8);
const RETRY_WHEN_FORBIDDEN: Duration = Duration::from_secs(60);
/// This many requests in a row that find no working server are an outage. One may only have met a stale connection.
const OUTAGE_FAILURES: u32 = 2;

/// What a [`Follower`] tells its listener.
pub enum WatchReport {
    Change(CollectionChange),
    /// The watch is down, so changes may be going unseen.
    Interrupted,
    Resumed,
    /// etcd was restored, or may have been, so what was reported until now may never have happened. A list follows.
    Invalidated,
}

#[allow(async_fn_in_trait, reason = "followers are spawned only where the listener's type is known")]
pub trait Listener {
    /// The follower waits for this, so a slow listener holds it back.
    async fn handle_report(&self, report: WatchReport);
}

/// A tag and a channel listen for the changes alone.
impl<T: Copy> Listener for (T, mpsc::Sender<(T, CollectionChange)>) {
    async fn handle_report(&self, report: WatchReport) {
        let (tag, changes) = self;
        if let WatchReport::Change(change) = report {
            // Whoever closes the channel also ends the follower.
            let _ = changes.send((*tag, change)).await;
        }
    }
}

/// Sends every change of the collection at `path`, with `tag`, until the receiver is dropped. It outlasts any error.
pub async fn follow<T: Copy>(cluster: Cluster, path: String, tag: T, changes: mpsc::Sender<(T, CollectionChange)>) {
    tokio::select! {
        () = Follower::new(cluster, path, (tag, changes.clone())).run() => {}
        () = changes.closed() => {}
    }
}

pub struct Follower<L> {
    cluster: Cluster,
    path: String,
    listener: L,
    /// The label selector of the watches, which the lists do not have.
    narrowing: watch::Receiver<Option<&'static str>>,
    is_optional: bool,
    /// Whether the latest list was the empty one that stands for a forbidden collection.
    is_forbidden: bool,
    /// Where the next watch begins. Without one, a list is due.
    version: Option<String>,
    /// Whether the server has shown, since the last watch began or broke, that it has reached `version`.
    is_confirmed: bool,
    is_interrupted: bool,
    /// The requests in a row that found no working server.
    failures: u32,
}

/// Why a watch has ended without an error.
enum WatchEnd {
    Closed,
    /// Another request has timed out, so this connection may be dead too.
    Reconnect,
    ServerBehind,
    SelectorChanged,
}

impl<L: Listener> Follower<L> {
    pub fn new(cluster: Cluster, path: String, listener: L) -> Self {
        Self {
            cluster,
            path,
            listener,
            narrowing: watch::channel(None).1,
            is_optional: false,
            is_forbidden: false,
            version: None,
            is_confirmed: true,
            is_interrupted: false,
            failures: 0,
        }
    }

    /// An optional collection is reported as empty for as long as it is forbidden.
    pub fn optional(self, is_optional: bool) -> Self {
        Self { is_optional, ..self }
    }

    /// Lists everything, and watches only what the latest of these label selectors selects. When that is taken away, a
    /// list makes up for the changes that went unseen.
    pub fn narrowed_by(self, narrowing: watch::Receiver<Option<&'static str>>) -> Self {
        Self { narrowing, ..self }
    }

    /// Begins with the changes after this version, if there is one, instead of a list.
    pub fn after(self, version: Option<String>) -> Self {
        Self { version, ..self }
    }

    /// Runs until it is dropped.
    pub async fn run(mut self) {
        let mut delay = FIRST_RETRY;
        let mut jitter = fastrand::Rng::with_seed(random_seed());
        loop {
            let began = Instant::now();
            let result = self.list_and_watch().await;
            if began.elapsed() > LAST_RETRY {
                delay = FIRST_RETRY;
            }
            let mut asked = Duration::ZERO;
            match result {
                Ok(WatchEnd::Closed) if began.elapsed() > LAST_RETRY => continue,
                Ok(WatchEnd::Closed) => {}
                Ok(WatchEnd::SelectorChanged) => continue,
                Ok(WatchEnd::Reconnect) => {
                    self.interrupt().await;
                    continue;
                }
                Ok(WatchEnd::ServerBehind) => self.invalidate("the server has gone back to an earlier version").await,
                Err(error) => asked = self.handle_error(error).await,
            }
            tokio::time::sleep(asked.max(delay.mul_f64(0.5 + jitter.f64() / 2.0))).await;
            self.cluster.wait_for_renewal().await;
            delay = (delay * 2).min(LAST_RETRY);
        }
    }

    /// Gives the least time to wait before the next attempt.
    async fn handle_error(&mut self, error: ApiError) -> Duration {
        if self.is_optional && error.code() == Some(403) {
            tracing::debug!(path = self.path, "this is forbidden; doing without it");
            self.version = None;
            self.resume().await;
            return RETRY_WHEN_FORBIDDEN;
        }
        self.interrupt().await;
        if error.code() == Some(410) {
            tracing::info!(path = self.path, "the watch cannot go on from where it was; listing again");
            self.version = None;
            return Duration::ZERO;
        }
        tracing::warn!(path = self.path, error = error.to_string(), "the watch broke; retrying");
        if self.failures >= OUTAGE_FAILURES && self.version.is_some() {
            self.invalidate("the server is down, and may come back with older data").await;
        }
        match error {
            ApiError::Refused(Refusal { retry_after_seconds: Some(seconds), .. }) => {
                return Duration::from_secs(seconds.min(60).into());
            }
            // Going on would only meet the same event again.
            ApiError::Malformed { .. } => self.version = None,
            _ => {}
        }
        Duration::ZERO
    }

    async fn list_and_watch(&mut self) -> Result<WatchEnd, ApiError> {
        let (selector, has_changed) = {
            let latest = self.narrowing.borrow_and_update();
            (*latest, latest.has_changed())
        };
        if has_changed && selector.is_none() {
            self.version = None;
        }
        let version = match self.version.clone() {
            Some(version) if !self.is_confirmed && self.is_server_behind(&version).await? => {
                return Ok(WatchEnd::ServerBehind);
            }
            Some(version) => version,
            None => self.list().await?,
        };
        let seconds = WATCH_TIME.as_secs().to_string();
        let mut query = vec![
            ("watch", "1"),
            ("allowWatchBookmarks", "1"),
            ("timeoutSeconds", &seconds),
            ("resourceVersion", &version),
        ];
        query.extend(selector.map(|selector| ("labelSelector", selector)));
        let path = with_query(&self.path, &query);
        (self.version, self.is_confirmed) = (Some(version), false);

        let opened = self.cluster.within(LONGEST_SILENCE, self.cluster.open(Method::GET, &path, Payload::None)).await;
        let body = self.count_failures(opened)?;
        self.resume().await;
        self.read_events(body).await
    }

    async fn is_server_behind(&mut self, version: &str) -> Result<bool, ApiError> {
        let latest = self.cluster.within(LONGEST_SILENCE, self.cluster.latest_version(&self.path)).await;
        let latest = self.count_failures(latest)?;
        Ok(matches!((latest.parse::<u64>(), version.parse::<u64>()), (Ok(theirs), Ok(ours)) if theirs < ours))
    }

    fn count_failures<T>(&mut self, result: Result<T, ApiError>) -> Result<T, ApiError> {
        let is_down =
            matches!(result, Err(ApiError::Unreachable { .. } | ApiError::Refused(Refusal { code: 500.., .. })));
        self.failures = if is_down { self.failures + 1 } else { 0 };
        result
    }

    async fn list(&mut self) -> Result<String, ApiError> {
        let mut page = match self.cluster.page(&self.path, Cursor::FIRST).await {
            Err(error) if self.is_optional && error.code() == Some(403) => {
                if !std::mem::replace(&mut self.is_forbidden, true) {
                    self.send(CollectionChange::ListBegan).await;
                    self.send(CollectionChange::ListEnded { resource_version: "0".into() }).await;
                }
                return Err(error);
            }
            page => page?,
        };
        self.is_forbidden = false;
        self.send(CollectionChange::ListBegan).await;
        loop {
            for item in page.items {
                self.send(CollectionChange::Listed(item)).await;
            }
            let Some(cursor) = page.next else { break };
            page = self.cluster.page(&self.path, cursor).await?;
        }
        self.send(CollectionChange::ListEnded { resource_version: page.resource_version.clone() }).await;
        self.failures = 0;
        Ok(page.resource_version)
    }

    async fn read_events(&mut self, mut body: Body) -> Result<WatchEnd, ApiError> {
        let cluster = self.cluster.clone();
        let mut reconnections = cluster.reconnections();
        let mut narrowing = self.narrowing.clone();
        let mut unfinished = Vec::new();
        loop {
            let next = async { body.frame().await.transpose().map_err(|error| cluster.lost(&error)) };
            let frame = tokio::select! {
                frame = cluster.within(LONGEST_SILENCE, next) => frame?,
                _ = reconnections.changed() => return Ok(WatchEnd::Reconnect),
                Ok(()) = narrowing.changed() => return Ok(WatchEnd::SelectorChanged),
            };
            let Some(frame) = frame else { return Ok(WatchEnd::Closed) };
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
            "ADDED" | "MODIFIED" => self.send(CollectionChange::Applied(metadata.clone(), object.into())).await,
            "DELETED" => self.send(CollectionChange::Deleted(metadata.clone(), object.into())).await,
            _ => {}
        }
        (self.version, self.is_confirmed) = (Some(metadata.resource_version), true);
        Ok(())
    }

    async fn send(&self, change: CollectionChange) {
        self.listener.handle_report(WatchReport::Change(change)).await;
    }

    async fn interrupt(&mut self) {
        self.is_confirmed = false;
        if !std::mem::replace(&mut self.is_interrupted, true) {
            self.listener.handle_report(WatchReport::Interrupted).await;
        }
    }

    async fn resume(&mut self) {
        if std::mem::take(&mut self.is_interrupted) {
            self.listener.handle_report(WatchReport::Resumed).await;
        }
    }

    async fn invalidate(&mut self, cause: &str) {
        tracing::warn!(path = self.path, "{cause}; listing again");
        self.version = None;
        self.listener.handle_report(WatchReport::Invalidated).await;
    }
}
