//! Spending the request budget.

use jobwright_wit::{Action, Answer, Duty, Finding, Instant};

use super::{Driver, InFlight, has_room};
use crate::api::{Request, RequestId, Verb};
use crate::archive::Archive;
use crate::cache::Uid;
use crate::pass::Op;
use crate::requests::{self, Draft};
use crate::work_queue::Outgoing;

/// How long a plan waits for its history to be saved. A slow webhook on ConfigMaps must not cost a CronJob its runs.
const HISTORY_TIMEOUT: i64 = 1_000;

impl Driver {
    /// The next request, if the budget allows one.
    pub fn poll_request(&mut self, now: Instant) -> Option<Request> {
        self.fire_timers(now);
        loop {
            while let Some(event) = self.events.pop_due(now) {
                self.tasks.queue_event(event);
            }
            if !self.is_running() || self.budget.ready_at(now) > now {
                return None;
            }
            let next = match self.tasks.pop_to_send(has_room(&self.window, &self.in_flight))? {
                Outgoing::Task(uid) => {
                    if let Some((follower, draft)) = self.next_follower(&uid) {
                        self.advance(&uid, now);
                        let request = self.dispatch(now, follower.job.namespace.clone(), draft);
                        self.followers.insert(request.id, follower);
                        return Some(request);
                    }
                    let next = self.next_of(&uid, now);
                    self.advance(&uid, now);
                    next
                }
                Outgoing::Event(pending) => self.events.draft(now, pending).map(|(pending, draft)| {
                    let namespace = pending.object.namespace.clone();
                    (InFlight::Event(pending), namespace, draft)
                }),
            };
            let Some((flight, namespace, draft)) = next else { continue };
            let request = self.dispatch(now, namespace.clone(), draft);
            self.in_flight.insert(request.id, (namespace, flight));
            return Some(request);
        }
    }

    fn dispatch(&mut self, now: Instant, namespace: String, Draft { resource, name, verb }: Draft) -> Request {
        self.budget.take(now);
        self.requests_sent += 1;
        Request { id: RequestId(self.requests_sent), resource, namespace, name, verb }
    }

    /// Builds the task's next request. Returns `None` if its next operation turns out to need none.
    fn next_of(&mut self, uid: &Uid, now: Instant) -> Option<(InFlight, String, Draft)> {
        let task = self.tasks.get(uid)?;
        let pass = task.pass.as_mut()?;
        let op = match pass.take()? {
            Op::Act(action @ (Action::SaveLogs(_) | Action::ShelveLogs(_))) => {
                if requests::node_of(&action, &self.cache).is_some_and(|node| pass.unresponsive_nodes.contains(node)) {
                    return None;
                }
                let archive = Archive::new(&action, &self.cache, pass.subject.as_ref()?)?;
                Op::Archive(action, Box::new(archive))
            }
            op => op,
        };
        let draft = match &op {
            Op::Refetch(target) => Draft::new(target.resource, &target.name, Verb::Get),
            Op::Archive(_, archive) => archive.request()?,
            Op::SaveHistory => requests::history::save(&self.cache, self.config.mode, pass.subject.as_ref()?)?,
            Op::ReclaimHistory => requests::history::reclaim(pass.subject.as_ref()?),
            Op::Ask(question) => requests::for_question(question, &self.cache).or_else(|| {
                task.answers.push(Answer { question: question.clone(), finding: Finding::Absent });
                None
            })?,
            Op::Act(action) => {
                let current = self.cache.jobs.get(uid).or(self.cache.cronjobs.get(uid));
                let would_conflict = current.is_some_and(|it| it.version != pass.version);
                // The core has judged that a write does no harm to the Job as it was then.
                let may_do_harm = pass.duty == Duty::Observe && task.dirty;
                if matches!(action, Action::WriteStatus(_)) && (would_conflict || may_do_harm) {
                    pass.put_back(op);
                    pass.supersede();
                    return None;
                }
                requests::for_action(
                    action,
                    &self.cache,
                    (pass.subject.as_deref(), pass.version, pass.duty),
                    |prefix| match task.unconfirmed_pod_names.iter().position(|(spare, _)| spare == prefix) {
                        Some(position) => task.unconfirmed_pod_names.swap_remove(position).1,
                        None => requests::pod_name(prefix, &mut self.rng),
                    },
                )?
            }
        };
        pass.outstanding += 1;
        if matches!(op, Op::SaveHistory | Op::ReclaimHistory) {
            (pass.history_deadline, task.is_saving_history) = (Some(now + HISTORY_TIMEOUT), true);
        }
        let flight = InFlight::Task {
            task: uid.clone(),
            op,
            resource: draft.resource,
            name: draft.name.clone(),
            prefix: prefix_of(&draft),
        };
        Some((flight, task.object.namespace.clone(), draft))
    }
}

fn prefix_of(draft: &Draft) -> Option<String> {
    match &draft.verb {
        Verb::Create(object) => object["metadata"]["generateName"].as_str().map(Into::into),
        _ => None,
    }
}
