//! Calling the core, and checking what it says.

use std::collections::VecDeque;
use std::time::Duration;

use jobwright_wit::{Action, Answer, Decision, Duty, Entry, Finding, Instant, Plan, Question, Urgency, limits, names};

use super::Driver;
use crate::guard::{self, Violation};
use crate::notice::Notice;
use crate::object_ref::{Kind, ObjectRef};
use crate::pass::{Op, Pass, PassStage};
use crate::sandbox::{Call, Core, CoreError, Plugins};
use crate::task::{PendingCall, Task};
use crate::{record_routing, snapshot};

/// A core cannot make the driver spin by asking to be woken in the past.
const SHORTEST_SLEEP: i64 = 100;
/// A Job of 1,000 pods fills its free places every 50 ms at most, because a call takes longer the more pods it has.
const PODS_PER_REFILL_MILLISECOND: usize = 20;

impl Driver {
    /// Makes at most one call, of the core or of a plugin, and says whether there may be more to do.
    pub fn step(&mut self, now: Instant, core: &mut dyn Core, plugins: &mut dyn Plugins) -> bool {
        self.fire_timers(now);
        self.last_planned = None;
        if !self.is_running() {
            return false;
        }
        let is_resyncing = self.resync_batch(now);
        let Some(uid) = self.tasks.pop_to_plan() else { return is_resyncing };
        let Some(task) = self.tasks.get(&uid) else { return false };
        let object = task.object.clone();
        let pending_call = task.pending_call.take().or_else(|| self.take_snapshot(now, &object, plugins));
        if let Some(pending_call) = pending_call {
            self.continue_call(now, &object, pending_call, core, plugins);
        }
        self.advance(&uid, now);
        self.last_planned = Some(object.namespace);
        true
    }

    /// Says how long the latest step took, so that namespaces share the time equally. Without it they share the steps.
    pub fn charge_step(&mut self, took: Duration) {
        if let Some(namespace) = self.last_planned.take() {
            self.tasks.charge_planning(&namespace, took.as_micros().try_into().unwrap_or(u64::MAX));
        }
    }

    /// Returns the call that would be made now about each object that is ours, without planning any.
    pub fn calls<'a>(&'a self, now: Instant, plugins: &'a dyn Plugins) -> impl Iterator<Item = (&'a ObjectRef, Call)> {
        self.workloads().filter_map(move |(object, _)| Some((object, self.call(now, plugins, object)?)))
    }

    /// The call that would be made now about one object, if it is ours.
    pub fn call(&self, now: Instant, plugins: &dyn Plugins, object: &ObjectRef) -> Option<Call> {
        let duty = snapshot::duty(&self.config, &self.cache, object.kind, &object.uid)?;
        snapshot::call(&self.config, &self.cache, plugins, &Task::new(object.clone()), duty, now)
            .ok()
            .map(|(call, _)| call)
    }

    /// Returns `None` if the object cannot be planned now.
    fn take_snapshot(&mut self, now: Instant, object: &ObjectRef, plugins: &dyn Plugins) -> Option<PendingCall> {
        let awaits_pods = self.must_await_pods(&object.uid);
        let task = self.tasks.get(&object.uid)?;
        task.begin();
        if awaits_pods {
            return None;
        }
        if !task.unconfirmed_writes.is_empty() || !task.followed_logs.is_empty() {
            task.pass = Some(Pass::of_reads(
                task.unconfirmed_writes.drain(..).map(Op::Refetch).chain(task.followed_logs.drain(..)),
            ));
            return None;
        }
        let Some(duty) = snapshot::duty(&self.config, &self.cache, object.kind, &object.uid) else {
            self.tasks.remove(&object.uid);
            return None;
        };
        match snapshot::call(&self.config, &self.cache, plugins, task, duty, now) {
            Ok((call, topics)) => {
                self.subscriptions.set(&object.uid, &object.namespace, topics);
                let subject = self.cache.jobs.get(&object.uid).or(self.cache.cronjobs.get(&object.uid)).cloned();
                let orphan = self.cache.pods.get(&object.uid).map(|pod| pod.version);
                let version = subject.as_ref().map(|subject| subject.version).or(orphan).unwrap_or_default();
                let is_refill = now < task.not_before;
                Some(PendingCall { call, subject, version, is_refill, verdicts: VecDeque::new(), reads: Vec::new() })
            }
            Err(error) => {
                self.fail_planning(
                    now,
                    object,
                    Notice::CoreFailed { object: object.clone(), error: CoreError::Rejected(error) },
                );
                None
            }
        }
    }

    /// Has a plugin answer the next question, or else calls the core.
    fn continue_call(
        &mut self,
        now: Instant,
        object: &ObjectRef,
        mut pending_call: PendingCall,
        core: &mut dyn Core,
        plugins: &mut dyn Plugins,
    ) {
        let task = self.tasks.get_or_add(object);
        if let Some(query) = pending_call.verdicts.pop_front() {
            let finding = plugins.ask(object, &query).map_or_else(Finding::Unavailable, Finding::Found);
            let answer = Answer { question: Question::Verdict(query), finding };
            // The snapshot after a round of reads finds it there.
            task.answers.push(answer.clone());
            pending_call.call.context_mut().answers.push(answer);
        } else {
            match decide(core, task, &pending_call.call) {
                Ok(Decision::Plan(plan)) => return self.accept(now, object, pending_call, plan),
                Ok(Decision::Ask(questions)) => take_questions(task, &mut pending_call, questions),
                Err(notice) => return self.fail_planning(now, object, *notice),
            }
        }
        if pending_call.verdicts.is_empty() && !pending_call.reads.is_empty() {
            let mut pass = Pass::of_reads(pending_call.reads.into_iter().map(Op::Ask));
            // A deadline or a slot waits for these.
            pass.urgency = if task.is_due { Urgency::Due } else { Urgency::Normal };
            task.pass = Some(pass);
        } else {
            task.pending_call = Some(pending_call);
        }
    }

    fn accept(&mut self, now: Instant, object: &ObjectRef, pending_call: PendingCall, plan: Plan) {
        let PendingCall { call, subject, version, is_refill, .. } = pending_call;
        let (task, duty) = (self.tasks.get_or_add(object), call.context().duty);
        let extension = |key| Entry::find(&plan.extensions, key);
        let in_future = |at| if at > now { at } else { now + SHORTEST_SLEEP };
        let mut stages: Vec<_> = plan.stages.into_iter().map(PassStage::from).collect();
        // Any plan may be cut short, so a refill stops before the counting, which is then done for many pods at once.
        // A plan that needed answers goes on to its end, and no refill follows it, or they would be asked for again.
        let creates = |stage: &PassStage| stage.ops.iter().any(|op| matches!(op, Op::Act(Action::CreatePod(_))));
        let is_urgent = stages.iter().any(|stage| stage.urgency == Urgency::Due);
        if is_refill && task.rounds == 0 && !is_urgent {
            stages.truncate(stages.iter().rposition(creates).map_or(0, |last| last + 1));
            task.dirty = true;
        } else {
            task.not_before = now + pause_after(&call);
        }
        task.refill_at = match &call {
            Call::Job(input) if duty == Duty::Run && task.rounds == 0 => {
                Some(now + (input.pods.len() / PODS_PER_REFILL_MILLISECOND) as i64)
            }
            _ => None,
        };
        task.end_questions();
        task.wake = plan.wake.map(in_future);

        match subject.as_deref() {
            Some(cronjob) if object.kind == Kind::CronJob => {
                let may_save = task.history_retry_at.is_none() && !task.is_saving_history;
                record_routing::for_cronjob(&self.cache, self.config.mode, cronjob, &mut stages, may_save);
            }
            Some(job) if duty == Duty::Observe => {
                record_routing::for_observed_job(
                    &self.cache,
                    job,
                    &mut stages,
                    extension(names::HOLD_RECORDS).is_some(),
                );
            }
            _ => {}
        }
        let mut pass = Pass::of_plan(subject, version, duty, stages);
        pass.cut_off = extension(names::CUT_OFF).map_or(task.wake, |at| at.parse().ok().map(in_future));
        task.pass = Some(pass);
    }

    fn fail_planning(&mut self, now: Instant, object: &ObjectRef, notice: Notice) {
        let message = match &notice {
            Notice::PlanRefused { violation, .. } => format!("The core's plan was refused: {violation}"),
            Notice::CoreFailed { error, .. } => format!("There is no plan for this {}: {error}", object.kind.as_str()),
            _ => String::new(),
        };
        if object.kind != Kind::Pod {
            self.report(now, object, true, "PlanningFailed", message);
        }
        self.notices.push_back(notice);
        self.tasks.get_or_add(object).back_off(now);
    }
}

/// A decision that is within all bounds.
fn decide(core: &mut dyn Core, task: &Task, call: &Call) -> Result<Decision, Box<Notice>> {
    let object = || task.object.clone();
    let refused = |violation| Notice::PlanRefused { object: object(), violation };
    let decision = core.decide(&task.object, call).map_err(|error| Notice::CoreFailed { object: object(), error })?;
    guard::check(call, &decision).map_err(refused)?;
    if matches!(decision, Decision::Ask(_)) && task.rounds >= limits::ROUNDS {
        return Err(refused(Violation::TooManyRounds).into());
    }
    Ok(decision)
}

fn take_questions(task: &mut Task, pending_call: &mut PendingCall, questions: Vec<Question>) {
    task.rounds += 1;
    for question in questions {
        match question {
            Question::Verdict(query) => pending_call.verdicts.push_back(query),
            question if task.rounds > limits::READING_ROUNDS => {
                let finding = Finding::Unavailable("too many rounds of questions".into());
                pending_call.call.context_mut().answers.push(Answer { question, finding });
            }
            question => pending_call.reads.push(question),
        }
    }
}

/// A small object is planned at once. A large one gathers its pods' or Jobs' changes for a moment, so that each call
/// and each write carries many.
fn pause_after(call: &Call) -> i64 {
    match call {
        Call::Job(input) if input.pods.len() >= 10 => (2 * input.pods.len() as i64).min(1_000),
        Call::CronJob(input) if input.children.len() >= 100 => (input.children.len() as i64).min(1_000),
        _ => 0,
    }
}
