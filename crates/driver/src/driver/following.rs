//! Following the logs of containers that are being stopped, beside the plans of their Jobs.

use jobwright_wit::Instant;

use super::Driver;
use super::follower::LogFollower;
use crate::api::Reply;
use crate::pass::Op;
use crate::requests::Draft;

/// Each holds a connection for as long as its container takes to stop. Beyond this many, a log is only fetched: when
/// its pod is told to stop, and again when it has ended.
const MOST_FOLLOWERS: usize = 128;

impl Driver {
    /// The follower that the task's next step starts, with its request.
    pub(super) fn next_follower(&mut self, uid: &str) -> Option<(LogFollower, Draft)> {
        let task = self.tasks.get(uid)?;
        let Op::Archive(action, archive) = task.pass.as_mut()?.peek()? else { return None };
        let new = LogFollower { job: task.object.clone(), action: action.clone(), archive: archive.take_follower()? };
        let is_same = |it: &LogFollower| it.job == new.job && it.archive.fetching() == new.archive.fetching();
        if self.followers.len() >= MOST_FOLLOWERS || self.followers.values().any(is_same) {
            return None;
        }
        let draft = new.archive.request()?;
        Some((new, draft))
    }

    /// The lines are saved before the Job's next plan, so that they never compete with one for the ConfigMap.
    pub(super) fn handle_followed_log(&mut self, now: Instant, follower: LogFollower, reply: Reply) {
        let LogFollower { job, action, mut archive } = follower;
        if archive.handle_reply(reply).is_ok() && archive.request().is_some() && self.cache.jobs.get(&job.uid).is_some()
        {
            let task = self.tasks.get_or_add(&job);
            task.followed_logs.push(Op::Archive(action, Box::new(archive)));
            task.dirty = true;
            self.advance(&job.uid, now);
        }
    }
}
