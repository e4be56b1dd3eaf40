//! Taking in what has changed in the cluster, and waking only the objects that it concerns.

use std::rc::Rc;

use jobwright_wit::{Claim, Instant, Phase, Pod};

use super::{Driver, pod_watch};
use crate::api::{Resource, WatchEvent};
use crate::cache::{AdoptionScope, CacheDelta, CachedPod, ObjectVersion, WatchStore, Workload};
use crate::notice::Notice;
use crate::object_ref::{Kind, ObjectRef};
use crate::related::Topic;
use crate::task::{Task, note_departure};
use crate::{records, snapshot};

const RESYNC_BATCH: usize = 64;

impl Driver {
    pub fn handle_watch(&mut self, now: Instant, resource: Resource, event: WatchEvent<'_>) {
        let was_filled = self.cache.is_filled();
        let handled = match resource {
            Resource::Pods => self.cache.pods.handle_watch(event).map(|changes| {
                let deleted = pod_watch::deleted_pod(event, &changes);
                self.note_pod_list(now, event);
                self.pods_changed(now, changes);
                if let Some(deleted) = deleted {
                    self.widen_if_only_unlabelled(now, &deleted);
                }
            }),
            Resource::Jobs => self.cache.jobs.handle_watch(event).map(|it| self.jobs_changed(now, it)),
            Resource::CronJobs => {
                let is_watched = matches!(event, WatchEvent::Applied(..));
                self.cache.cronjobs.handle_watch(event).map(|it| self.cronjobs_changed(now, it, is_watched))
            }
            Resource::ConfigMaps => self.cache.histories.handle_watch(event).map(|it| self.histories_changed(now, it)),
            _ => Ok(()),
        };
        if resource == Resource::Jobs {
            self.wake_watched_claims(now);
        }
        if let Err(error) = handled {
            self.notices.push_back(Notice::Unreadable { what: format!("one of the {}", resource.plural()), error });
        }
        if !was_filled && self.cache.is_filled() {
            self.notices.push_back(Notice::Ready);
            self.replan_all();
        }
    }

    /// Takes in which namespaces have the label, and wakes the Jobs and CronJobs of those that have changed.
    pub fn handle_adoption_scope(&mut self, now: Instant, scope: AdoptionScope) {
        let old = self.cache.adoption.take();
        let has_changed =
            |name: &String| old.as_ref().is_none_or(|old| old.namespaces.get(name) != scope.namespaces.get(name));
        let objects = self.workloads().map(|(object, _)| object);
        let objects: Vec<_> = objects.filter(|object| has_changed(&object.namespace)).cloned().collect();
        self.cache.adoption = Some(scope);
        for object in &objects {
            self.wake(now, object, Task::mark_dirty);
        }
    }

    /// Plans every object again, over the next steps. Call it when the core or the plugins have changed.
    pub fn replan_all(&mut self) {
        self.resync = Some((Kind::CronJob, String::new()));
    }

    /// Wakes the next few objects of the resync, so that no step takes longer in a large cluster. Says whether a resync
    /// was under way.
    pub(super) fn resync_batch(&mut self, now: Instant) -> bool {
        let Some((kind, after)) = self.resync.take() else { return false };
        let objects =
            |store: &WatchStore<Workload>| store.after(&after).take(RESYNC_BATCH).map(|it| it.object.clone()).collect();
        let (objects, next): (Vec<_>, _) = match kind {
            Kind::CronJob => (objects(&self.cache.cronjobs), Some(Kind::Job)),
            Kind::Job => (objects(&self.cache.jobs), Some(Kind::Pod)),
            // Of these, only orphans are ours to plan.
            Kind::Pod => (self.cache.pods.after(&after).take(RESYNC_BATCH).map(|pod| pod.object()).collect(), None),
        };
        objects.iter().for_each(|object| self.wake(now, object, |task| task.dirty = true));
        self.resync = objects.last().map(|last| (kind, last.uid.clone())).or(next.map(|kind| (kind, String::new())));
        true
    }

    /// Takes in the object that a request returned, if it returned one.
    pub(super) fn cache_reply(&mut self, now: Instant, resource: Resource, json: &str) -> Option<ObjectVersion> {
        match resource {
            Resource::Pods => self.cache.pods.handle_reply(json).map(|(seen, changes)| {
                self.pods_changed(now, changes);
                seen
            }),
            Resource::Jobs => self.cache.jobs.handle_reply(json).map(|(seen, changes)| {
                self.jobs_changed(now, changes);
                seen
            }),
            Resource::CronJobs => self.cache.cronjobs.handle_reply(json).map(|(seen, changes)| {
                self.cronjobs_changed(now, changes, false);
                seen
            }),
            Resource::ConfigMaps => self.cache.histories.handle_reply(json).map(|(seen, changes)| {
                self.histories_changed(now, changes);
                seen
            }),
            _ => None,
        }
    }

    /// Drops an object that the server says is gone, and wakes those that it concerns.
    pub(super) fn mark_deleted(&mut self, now: Instant, resource: Resource, uid: &str) {
        match resource {
            Resource::Pods => {
                let change = self.cache.pods.mark_deleted(uid);
                self.pods_changed(now, change);
            }
            Resource::Jobs => {
                let change = self.cache.jobs.mark_deleted(uid);
                self.jobs_changed(now, change);
            }
            Resource::CronJobs => {
                let change = self.cache.cronjobs.mark_deleted(uid);
                self.cronjobs_changed(now, change, false);
            }
            _ => {}
        }
    }

    fn pods_changed(&mut self, now: Instant, changes: impl IntoIterator<Item = CacheDelta<CachedPod>>) {
        for CacheDelta { uid, old, new } in changes {
            self.pod_concerns_others(now, old.as_deref(), new.as_deref());
            if let Some(new) = &new {
                self.widen_for_pod(now, new);
            }
            if old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.is_like(new)) || !self.cache.is_filled() {
                continue;
            }
            if let Some((old, job)) = old.as_ref().and_then(|old| Some((old, self.cache.job_of(old)?.object.clone()))) {
                let last_state = (new.is_none() && old.facts.detail.is_some())
                    .then(|| Pod { claim: Claim::Owned, ..old.facts.clone() });
                let has_succeeded =
                    old.is_live() && new.as_ref().is_some_and(|new| new.facts.phase == Phase::Succeeded);
                self.wake(now, &job, |task| {
                    task.has_free_place |= has_succeeded;
                    if let Some(pod) = last_state {
                        note_departure(&mut task.departed_pods, now, pod);
                    }
                    task.mark_dirty();
                });
            }
            let Some(new) = new else {
                self.tasks.remove(&uid);
                continue;
            };
            let jobs: Vec<_> = match &new.owner {
                Some(_) => self.cache.job_of(&new).cloned().into_iter().collect(),
                None => self.cache.jobs.all().filter(|job| snapshot::selects(job, &new)).cloned().collect(),
            };
            jobs.iter().for_each(|job| self.wake(now, &job.object, Task::mark_dirty));
            if new.facts.tracked && self.cache.job_of(&new).is_none() {
                self.wake(now, &new.object(), Task::mark_dirty);
            }
        }
    }

    fn jobs_changed(&mut self, now: Instant, changes: impl IntoIterator<Item = CacheDelta<Workload>>) {
        for CacheDelta { uid, old, new } in changes {
            let departed = old.as_ref().filter(|_| new.is_none()).and_then(|job| records::child(&self.cache, job));
            if let Some(new) = &new {
                self.widen_for_job(now, new);
            }
            self.workload_changed(now, &uid, old.as_ref(), new.as_ref());
            self.job_concerns_others(now, old.as_deref(), new.as_deref());
            if !old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.is_like_child(new)) {
                for job in old.iter().chain(&new) {
                    let Some(cronjob) = self.cache.cronjob_of(job).map(|cronjob| cronjob.object.clone()) else {
                        continue;
                    };
                    self.wake(now, &cronjob, |task| {
                        if let Some(child) = departed.clone() {
                            note_departure(&mut task.departed_jobs, now, child);
                        }
                        task.mark_dirty();
                    });
                }
            }
            if new.is_none() {
                let orphans = self.cache.pods.group(&uid).filter(|pod| pod.facts.tracked).map(|pod| pod.object());
                orphans.collect::<Vec<_>>().iter().for_each(|pod| self.wake(now, pod, Task::mark_dirty));
                self.cache.deleted_jobs.entry(uid);
            }
        }
    }

    fn cronjobs_changed(
        &mut self,
        now: Instant,
        changes: impl IntoIterator<Item = CacheDelta<Workload>>,
        is_watched: bool,
    ) {
        for change in changes {
            self.cache.note_schedule_change(&change, is_watched);
            let CacheDelta { uid, old, new } = change;
            self.workload_changed(now, &uid, old.as_ref(), new.as_ref());
            if let Some(ObjectRef { namespace, name, .. }) = new.as_ref().or(old.as_ref()).map(|it| &it.object) {
                self.publish(now, namespace, Topic::CronJob(name.clone()));
            }
            // Its Jobs inherit its options.
            if !old.zip(new).is_some_and(|(old, new)| old.options().eq(new.options())) {
                let jobs: Vec<_> = self.cache.jobs.group(&uid).map(|job| job.object.clone()).collect();
                for job in &jobs {
                    self.update_group(now, &job.uid);
                    self.wake(now, job, Task::mark_dirty);
                }
            }
        }
    }

    fn workload_changed(&mut self, now: Instant, uid: &str, old: Option<&Rc<Workload>>, new: Option<&Rc<Workload>>) {
        match new {
            Some(new) => records::forget_saved(&mut self.cache, self.config.mode, new),
            None => drop(self.cache.unsaved.remove(uid)),
        }
        // A CronJob is recorded from when something runs after it.
        for name in self.cache.followers.note_change(&self.cache.jobs, old, new) {
            let followed = new.and_then(|follower| self.cache.cronjobs.named(&follower.object.namespace, &name));
            if let Some(cronjob) = followed.map(|cronjob| cronjob.object.clone()) {
                self.wake(now, &cronjob, Task::mark_dirty);
            }
        }
        match (old, new) {
            (_, None) => self.tasks.remove(uid),
            (Some(old), Some(new)) if old.version == new.version => {}
            (Some(old), Some(new))
                if (old.generation, old.deleting) == (new.generation, new.deleting)
                    && old.options().eq(new.options()) =>
            {
                self.wake(now, &new.object, Task::mark_dirty);
            }
            (_, Some(new)) => self.wake(now, &new.object, Task::interrupt),
        }
    }

    pub(super) fn wake(&mut self, now: Instant, object: &ObjectRef, change: impl FnOnce(&mut Task)) {
        let is_ours = || snapshot::duty(&self.config, &self.cache, object.kind, &object.uid).is_some();
        if self.cache.is_filled() && (is_ours() || self.tasks.get(&object.uid).is_some()) {
            change(self.tasks.get_or_add(object));
            self.tasks.requeue(&object.uid, now);
        }
    }
}
