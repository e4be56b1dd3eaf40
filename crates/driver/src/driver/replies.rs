//! What each reply means for the cache, and for the plan that it belongs to.

use jobwright_wit::{Action, ActionKind, Answer, Failure, Finding, Instant, Question};

use super::{Driver, InFlight};
use crate::api::{Refusal, Reply, RequestId};
use crate::cache::ObjectVersion;
use crate::notice::Notice;
use crate::object_ref::ObjectRef;
use crate::pass::{Op, PassState, RequestTarget};
use crate::{requests, snapshot};

/// A `Retry-After` pauses the driver for a second at least, and for at most this many.
const LONGEST_RETRY_AFTER: u32 = 60;

impl Driver {
    pub fn handle_reply(&mut self, now: Instant, id: RequestId, reply: Reply) {
        match &reply {
            Reply::Refused(Refusal { is_overload: true, retry_after_seconds, .. }) => {
                let resumes_at = now + i64::from(retry_after_seconds.unwrap_or(1).clamp(1, LONGEST_RETRY_AFTER)) * 1000;
                self.budget.pause(resumes_at);
                self.window.handle_overload(id, RequestId(self.requests_sent), resumes_at);
            }
            Reply::Done(_) | Reply::Refused(Refusal { code: ..500, .. }) => self.window.handle_answer(now),
            Reply::Refused(_) | Reply::Lost(_) => {}
        }
        if let Some(follower) = self.followers.remove(&id) {
            return self.handle_followed_log(now, follower, reply);
        }
        match self.in_flight.remove(&id).map(|(_, flight)| flight) {
            None => {}
            Some(InFlight::Event(pending)) => self.events.handle_reply(now, pending, &reply),
            Some(InFlight::Task { task, op: op @ (Op::SaveHistory | Op::ReclaimHistory), .. }) => {
                self.handle_history_reply(now, &task, op, reply);
                self.advance(&task, now);
            }
            Some(InFlight::Task { task, op, resource, name, prefix }) => {
                let uid = match &op {
                    Op::Refetch(target) => target.uid.clone(),
                    Op::Act(Action::WriteStatus(_)) => Some(task.to_string()),
                    Op::Act(action) => requests::target(action).map(Into::into),
                    Op::Ask(_) | Op::Archive(..) | Op::SaveHistory | Op::ReclaimHistory => None,
                };
                let target = RequestTarget { resource, name, uid };
                // The request still counts as outstanding here, so that what it changed does not supersede its plan.
                let seen = if matches!(op, Op::Act(_) | Op::Refetch(_)) {
                    self.apply_reply(now, &target, &op, &reply)
                } else {
                    None
                };
                self.update_pass(now, &task, op, Exchange { target, prefix, seen, reply });
                self.advance(&task, now);
            }
        }
    }

    /// Brings the cache up to date with a reply. Gives the version of the object in it.
    fn apply_reply(&mut self, now: Instant, target: &RequestTarget, op: &Op, reply: &Reply) -> Option<ObjectVersion> {
        let seen = match reply {
            Reply::Done(body) => self.cache_reply(now, target.resource, body),
            Reply::Refused(refusal) if refusal.is_not_found() => None,
            _ => return None,
        };
        // Deleting a Job returns no object, unless a finalizer keeps it.
        let was_deleted = matches!(op, Op::Act(Action::DeleteJob(_))) || !matches!(reply, Reply::Done(_));
        if let Some(uid) =
            target.uid.as_ref().filter(|uid| seen.as_ref().map_or(was_deleted, |seen| *seen.uid != **uid))
        {
            self.mark_deleted(now, target.resource, uid);
        }
        seen
    }

    fn update_pass(&mut self, now: Instant, uid: &str, op: Op, exchange: Exchange) {
        let Some(task) = self.tasks.get(uid) else { return };
        let Some(pass) = task.pass.as_mut() else { return };
        pass.outstanding = pass.outstanding.saturating_sub(1);
        let object = task.object.clone();
        match (op, &exchange.reply) {
            (Op::Act(_), Reply::Refused(Refusal { is_overload: true, .. })) if pass.state != PassState::OnTrack => {
                pass.fail(PassState::Superseded)
            }
            (op, Reply::Refused(Refusal { is_overload: true, .. })) => {
                task.unconfirmed_pod_names.extend(exchange.prefix.map(|prefix| (prefix, exchange.target.name)));
                pass.put_back(op);
            }
            (Op::Refetch(target), reply) => match reply {
                Reply::Done(_) => task.unconfirmed_pod_names.retain(|(_, name)| *name != target.name),
                Reply::Refused(refusal) if refusal.is_not_found() => {}
                _ => {
                    pass.fail(PassState::Failed);
                    task.unconfirmed_writes.push(target);
                }
            },
            (Op::Ask(question), reply) => {
                let finding = match reply {
                    Reply::Done(body) => requests::finding(&question, body),
                    Reply::Refused(refusal) if refusal.is_not_found() => Finding::Absent,
                    Reply::Refused(Refusal { message, .. }) | Reply::Lost(message) => {
                        Finding::Unavailable(message.clone())
                    }
                };
                if let (Question::PodWarnings(uid), Reply::Done(events)) = (&question, reply) {
                    let pod = self.cache.pods.get(uid);
                    task.pod_steps.extend(pod.and_then(|pod| requests::pod_events::unfinished_step(events, pod)));
                }
                task.answers.push(Answer { question, finding });
            }
            (Op::Archive(action, mut archive), reply) => {
                if archive.fetching().is_some() && matches!(reply, Reply::Lost(_)) {
                    pass.unresponsive_nodes.extend(requests::node_of(&action, &self.cache).cloned());
                }
                match archive.handle_reply(exchange.reply) {
                    Ok(()) => pass.put_back(Op::Archive(action, archive)),
                    Err(refusal) => self.fail(now, &object, &action, &exchange.target.name, refusal),
                }
            }
            (Op::SaveHistory | Op::ReclaimHistory, _) => {}
            (Op::Act(action), _) => self.handle_action_reply(now, &object, &action, exchange),
        }
    }

    fn handle_action_reply(&mut self, now: Instant, object: &ObjectRef, action: &Action, exchange: Exchange) {
        let Exchange { target, prefix, seen, reply } = exchange;
        if matches!(action, Action::CreatePod(_)) && seen.as_ref().is_some_and(|pod| self.is_stray(object, &pod.uid)) {
            // It will be released and replaced. Without the backoff of a failure, that would flood the cluster with pods.
            let message = "the Job's selector does not match the new pod, whose labels a webhook may have changed";
            return self.fail(now, object, action, &target.name, Refusal::new(422, "Invalid", message));
        }
        let version = seen.map(|seen| seen.version);
        let task = self.tasks.get_or_add(object);
        let Some(pass) = task.pass.as_mut() else { return };
        let refusal = match reply {
            Reply::Done(_) => {
                match action {
                    Action::WriteStatus(_) => pass.version = version.unwrap_or(pass.version),
                    Action::CreatePod(_) => pass.note_creation(),
                    _ => {}
                }
                if version.is_none() && !matches!(action, Action::DeleteJob(_)) {
                    task.unconfirmed_writes.push(target.clone());
                }
                return self.succeed(now, object, action, target.name);
            }
            Reply::Refused(refusal) if refusal.is_not_found() && target.uid.is_some() => return,
            Reply::Refused(refusal) => refusal,
            Reply::Lost(cause) => Refusal::new(0, "", cause),
        };

        // After a conflict, or a patch that may have met a namesake, the cache is behind. After no answer it may be.
        let may_have_landed = refusal.code == 0 || refusal.code >= 500;
        if (may_have_landed || refusal.code == 409 || (refusal.code == 422 && target.uid.is_some()))
            && !task.unconfirmed_writes.contains(&target)
        {
            task.unconfirmed_writes.push(target.clone());
        }
        task.unconfirmed_pod_names
            .extend(prefix.filter(|_| may_have_landed).map(|prefix| (prefix, target.name.clone())));
        // A Job's name is taken for good. Whether by the CronJob's own, the next snapshot shows.
        if refusal.code == 409 && !matches!(action, Action::CreateJob(_)) {
            task.note_conflict();
        } else {
            self.fail(now, object, action, &target.name, refusal);
        }
    }

    fn is_stray(&self, job: &ObjectRef, pod: &str) -> bool {
        let both = self.cache.jobs.get(&job.uid).zip(self.cache.pods.get(pod));
        both.is_some_and(|(job, pod)| job.selector.is_some() && !snapshot::selects(job, pod))
    }

    fn succeed(&mut self, now: Instant, object: &ObjectRef, action: &Action, target: String) {
        let event = match action {
            Action::CreatePod(_) => Some(("SuccessfulCreate", format!("Created pod: {target}"))),
            Action::DeletePod(_) => Some(("SuccessfulDelete", format!("Deleted pod: {target}"))),
            Action::CreateJob(_) => Some(("SuccessfulCreate", format!("Created job {target}"))),
            Action::DeleteJob(uid) if *uid != object.uid => Some(("SuccessfulDelete", format!("Deleted job {target}"))),
            _ => None,
        };
        self.notices.push_back(Notice::Acted { object: object.clone(), action: ActionKind::of(action), target });
        if let Some((reason, message)) = event {
            self.report(now, object, false, reason, message);
        }
    }

    fn fail(&mut self, now: Instant, object: &ObjectRef, action: &Action, name: &str, refusal: Refusal) {
        let Refusal { code, reason, message, causes, retry_after_seconds, .. } = refusal;
        let is_quiet = code == 409 || causes.iter().any(|cause| cause == "NamespaceTerminating");
        let event = match action {
            Action::CreatePod(_) | Action::CreateJob(_) => Some(("FailedCreate", "Error creating".to_owned())),
            Action::DeleteJob(uid) if *uid == object.uid => None,
            Action::DeletePod(_) | Action::DeleteJob(_) => Some(("FailedDelete", format!("Error deleting {name}"))),
            // Trouble with the server or the network passes by itself, and is not worth an event.
            _ => (400..500)
                .contains(&code)
                .then(|| ("RequestRefused", format!("{} on {name} was refused", ActionKind::of(action)))),
        };
        if let Some((reason, what)) = event.filter(|_| !is_quiet) {
            self.report(now, object, true, reason, format!("{what}: {message}"));
        }
        self.notices.push_back(Notice::ActionFailed {
            object: object.clone(),
            action: ActionKind::of(action),
            code,
            message: message.clone(),
        });

        let target = match action {
            Action::CreateJob(job) => &job.name,
            action => requests::target(action).unwrap_or_default(),
        };
        let task = self.tasks.get_or_add(object);
        task.note_failure(Failure { action: action.name().into(), target: target.into(), code, reason, message });
        task.retry_after = i64::from(retry_after_seconds.unwrap_or(0)) * 1000;
        if let Some(pass) = &mut task.pass {
            pass.fail(PassState::Failed);
        }
    }
}

struct Exchange {
    target: RequestTarget,
    /// The `generateName` of a new pod.
    prefix: Option<String>,
    /// The object in the reply.
    seen: Option<ObjectVersion>,
    reply: Reply,
}
