//! Calling the core, and checking what it says.

use jobwright_wit::{Answer, Decision, Finding, Instant, Plan, Question};

use super::Driver;
use crate::guard::{self, Violation};
use crate::pass::{Op, Pass};
use crate::{Call, Core, CoreError, Kind, Notice, ObjectRef, Plugins, snapshot};

/// After this many rounds of questions, reads are turned down, so that a Job which keeps changing still gets a plan.
const READING_ROUNDS: u32 = 4;
const MOST_ROUNDS: u32 = 8;
/// A core cannot make the driver spin by asking to be woken in the past.
const SHORTEST_SLEEP: i64 = 100;

impl Driver {
    /// Plans at most one object, and says whether there may be more to do.
    pub fn step(&mut self, now: Instant, core: &mut dyn Core, plugins: &mut dyn Plugins) -> bool {
        self.keep_time(now);
        let is_going_round = self.is_running() && self.go_round(now);
        let Some(uid) = self.tasks.next_to_plan().filter(|_| self.is_running()) else { return is_going_round };
        let Some(task) = self.tasks.get(&uid) else { return false };
        task.begin();
        let object = task.object.clone();
        if !task.doubts.is_empty() {
            task.pass = Some(Pass::of_reads(task.doubts.drain(..).map(Op::Settle)));
        } else if let Some(duty) = snapshot::duty(&self.config, &self.cache, object.kind, &uid) {
            let planned = match snapshot::call(&self.config, &self.cache, plugins, task, duty, now) {
                Ok(call) => self.consult(now, &object, call, core, plugins),
                Err(error) => Err(Notice::CoreFailed { object: object.clone(), error: CoreError::Rejected(error) }),
            };
            if let Err(notice) = planned {
                self.give_up(now, &object, notice);
            }
        } else {
            self.tasks.remove(&uid);
        }
        self.advance(&uid, now);
        true
    }

    /// The call that would be made now about each object that is ours. Nothing is planned.
    pub fn calls<'a>(&'a self, now: Instant, plugins: &'a dyn Plugins) -> impl Iterator<Item = (&'a ObjectRef, Call)> {
        self.workloads().filter_map(move |(object, _)| Some((object, self.call(now, plugins, object)?)))
    }

    /// The call that would be made now about one object, if it is ours.
    pub fn call(&self, now: Instant, plugins: &dyn Plugins, object: &ObjectRef) -> Option<Call> {
        let duty = snapshot::duty(&self.config, &self.cache, object.kind, &object.uid)?;
        snapshot::call(&self.config, &self.cache, plugins, &crate::tasks::Task::new(object.clone()), duty, now).ok()
    }

    #[allow(clippy::result_large_err, reason = "it is moved once, into the queue of notices")]
    fn consult(
        &mut self,
        now: Instant,
        object: &ObjectRef,
        mut call: Call,
        core: &mut dyn Core,
        plugins: &mut dyn Plugins,
    ) -> Result<(), Notice> {
        let refused = |violation| Notice::PlanRefused { object: object.clone(), violation };
        loop {
            let decision =
                core.decide(object, &call).map_err(|error| Notice::CoreFailed { object: object.clone(), error })?;
            guard::check(&call, &decision).map_err(refused)?;
            let questions = match decision {
                Decision::Ask(questions) => questions,
                Decision::Plan(plan) => {
                    self.accept(now, object, &call, plan);
                    return Ok(());
                }
            };
            let task = self.tasks.get_or_add(object);
            task.rounds += 1;
            if task.rounds > MOST_ROUNDS {
                return Err(refused(Violation::TooMany { what: "rounds of questions", most: MOST_ROUNDS as usize }));
            }
            let mut reads = Vec::new();
            for question in questions {
                let finding = match &question {
                    Question::Verdict(query) => {
                        plugins.ask(object, query).map_or_else(Finding::Unavailable, Finding::Found)
                    }
                    _ if task.rounds > READING_ROUNDS => Finding::Unavailable("too many rounds of questions".into()),
                    _ => {
                        reads.push(Op::Ask(question));
                        continue;
                    }
                };
                call.context_mut().answers.push(Answer { question, finding });
            }
            if !reads.is_empty() {
                task.pass = Some(Pass::of_reads(reads));
                return Ok(());
            }
        }
    }

    fn accept(&mut self, now: Instant, object: &ObjectRef, call: &Call, plan: Plan) {
        let subject = self.cache.jobs.get(&object.uid).or(self.cache.cronjobs.get(&object.uid)).cloned();
        let orphan = self.cache.pods.get(&object.uid).map(|pod| pod.version);
        let version = subject.as_ref().map(|subject| subject.version).or(orphan).unwrap_or_default();
        let task = self.tasks.get_or_add(object);
        (task.answers, task.rounds) = (Vec::new(), 0);
        task.wake = plan.wake.map(|at| if at > now { at } else { now + SHORTEST_SLEEP });
        task.not_before = now + pause_after(call);
        let mut pass = Pass::of_plan(subject, version, call.context().duty, plan);
        // The call after a wide Job's plan starts its next pause, and so saves writes.
        pass.is_conclusive &= pause_after(call) == 0;
        task.pass = Some(pass);
    }

    fn give_up(&mut self, now: Instant, object: &ObjectRef, notice: Notice) {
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

/// A small Job is planned at once. A wide one gathers its pods' changes for a moment, so that each write carries many.
fn pause_after(call: &Call) -> i64 {
    match call {
        Call::Job(input) if input.pods.len() >= 10 => (input.pods.len() as i64).min(1_000),
        _ => 0,
    }
}
