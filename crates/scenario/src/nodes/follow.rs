//! Requests for a log with `follow=true`, which are answered when the container has ended.

use std::collections::BTreeMap;

use super::log::LogQuery;
use super::pod::PodLifecycle;

/// Stands for one request until it is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FollowId(u64);

#[derive(Default)]
pub struct LogFollowers {
    open: BTreeMap<FollowId, LogFollower>,
    answered: BTreeMap<FollowId, Vec<u8>>,
    count: u64,
}

struct LogFollower {
    uid: String,
    container: String,
    limit_bytes: Option<usize>,
    timestamps: bool,
}

impl LogFollowers {
    /// The answer has the whole log, since a scripted one is short.
    pub fn add(&mut self, uid: &str, query: &LogQuery<'_>) -> FollowId {
        self.count += 1;
        let LogQuery { container, limit_bytes, timestamps, .. } = *query;
        let follower = LogFollower { uid: uid.into(), container: container.into(), limit_bytes, timestamps };
        self.open.insert(FollowId(self.count), follower);
        FollowId(self.count)
    }

    /// Answers those of this pod whose containers have ended, or all if it has gone.
    pub fn update(&mut self, uid: &str, lifecycle: &PodLifecycle, is_gone: bool) {
        let is_over =
            |_: &FollowId, it: &mut LogFollower| it.uid == uid && (is_gone || !lifecycle.is_running(&it.container));
        for (id, LogFollower { container, limit_bytes, timestamps, .. }) in self.open.extract_if(.., is_over) {
            let query = LogQuery { container: &container, limit_bytes, timestamps, ..LogQuery::default() };
            self.answered.insert(id, lifecycle.open_log(&query).unwrap_or_default());
        }
    }

    pub fn take(&mut self, id: FollowId) -> Option<Vec<u8>> {
        self.answered.remove(&id)
    }
}
