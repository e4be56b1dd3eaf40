//! Spending the request budget.

use jobwright_wit::{Action, Answer, Finding, Instant};

use super::{Driver, Flight, WINDOW};
use crate::archive::Archive;
use crate::budget::EVENT_HANDICAP;
use crate::cache::Uid;
use crate::pass::Op;
use crate::requests::{self, Draft};
use crate::{Request, RequestId, Verb};

impl Driver {
    /// The next request, if the budget allows one.
    pub fn poll_request(&mut self, now: Instant) -> Option<Request> {
        self.keep_time(now);
        while self.is_running() && self.flights.len() < WINDOW && self.budget.ready_at(now) <= now {
            let events_rank = self.events.waiting_since().map_or(Instant::MAX, |since| since + EVENT_HANDICAP);
            let (flight, namespace, draft) = match self.tasks.next_to_send().filter(|(rank, _)| *rank <= events_rank) {
                Some((_, uid)) => {
                    let next = self.next_of(&uid);
                    self.advance(&uid, now);
                    let Some(next) = next else { continue };
                    next
                }
                None => {
                    let (pending, draft) = self.events.next()?;
                    let namespace = pending.object.namespace.clone();
                    (Flight::Event(pending), namespace, draft)
                }
            };
            self.budget.take(now);
            self.requests_sent += 1;
            let id = RequestId(self.requests_sent);
            self.flights.insert(id, flight);
            return Some(Request { id, resource: draft.resource, namespace, name: draft.name, verb: draft.verb });
        }
        None
    }

    /// Nothing if the task's next step turns out to need no request.
    fn next_of(&mut self, uid: &Uid) -> Option<(Flight, String, Draft)> {
        let task = self.tasks.get(uid)?;
        let pass = task.pass.as_mut()?;
        let op = match pass.take()? {
            Op::Act(action @ (Action::SaveLogs(_) | Action::ShelveLogs(_))) => {
                let archive = Archive::new(&action, &self.cache, pass.subject.as_ref()?)?;
                Op::Archive(action, Box::new(archive))
            }
            op => op,
        };
        let draft = match &op {
            Op::Settle(doubt) => Draft::new(doubt.resource, &doubt.name, Verb::Get),
            Op::Archive(_, archive) => archive.request()?,
            Op::Ask(question) => requests::for_question(question, &self.cache).or_else(|| {
                task.answers.push(Answer { question: question.clone(), finding: Finding::Absent });
                None
            })?,
            Op::Act(action) => {
                let current = self.cache.jobs.get(uid).or(self.cache.cronjobs.get(uid));
                // The server would only answer with a conflict.
                if matches!(action, Action::WriteStatus(_)) && current.is_some_and(|it| it.version != pass.version) {
                    pass.put_back(op);
                    pass.supersede();
                    return None;
                }
                requests::for_action(
                    action,
                    &self.cache,
                    (pass.subject.as_deref(), pass.version, pass.duty),
                    |prefix| match task.spare_names.iter().position(|(spare, _)| spare == prefix) {
                        Some(position) => task.spare_names.swap_remove(position).1,
                        None => requests::pod_name(prefix, &mut self.rng),
                    },
                )?
            }
        };
        pass.outstanding += 1;
        task.note_sent();
        let flight = Flight::Task {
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
