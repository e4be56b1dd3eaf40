//! How far one object's plan, questions or doubts have got.

use std::collections::VecDeque;
use std::rc::Rc;

use jobwright_wit::{Action, Duty, Entry, Event, Plan, Question, Stage, Urgency, names};

use crate::Resource;
use crate::archive::Archive;
use crate::cache::Workload;

/// The most requests that one object has in flight.
const WINDOW: usize = 16;

/// What a request is for.
pub enum Op {
    Settle(Doubt),
    Ask(Question),
    Act(Action),
    /// The further requests of an action on logs.
    Archive(Action, Box<Archive>),
}

/// An object that the cache may be wrong about. It is read before the next plan.
#[derive(Clone, PartialEq, Eq)]
pub struct Doubt {
    pub resource: Resource,
    pub name: String,
    pub uid: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Course {
    /// All has gone through so far.
    Clean,
    /// The rest was called off, and the object is to be planned afresh.
    Superseded,
    Failed,
}

pub struct Pass {
    /// The Job or CronJob as the snapshot had it.
    pub subject: Option<Rc<Workload>>,
    /// The subject's or orphan's version in the snapshot, or after this pass's own write.
    pub version: u64,
    pub duty: Duty,
    /// It carries out a plan, rather than reads.
    pub is_plan: bool,
    /// The core has said that the plan's own changes call for no other.
    pub is_conclusive: bool,
    /// One of those changes has been overlooked. It counts after all if the plan fails.
    pub has_echo: bool,
    pub course: Course,
    pub urgency: Urgency,
    pub outstanding: usize,
    stages: VecDeque<Stage>,
    waiting: VecDeque<Op>,
    /// How many of this stage's pod creations have gone through.
    created: usize,
}

impl Pass {
    pub fn of_plan(subject: Option<Rc<Workload>>, version: u64, duty: Duty, plan: Plan) -> Self {
        let is_conclusive = Entry::find(&plan.extensions, names::CONCLUSIVE).is_some();
        Self { subject, version, duty, is_plan: true, is_conclusive, stages: plan.stages.into(), ..Self::of_reads([]) }
    }

    pub fn of_reads(reads: impl IntoIterator<Item = Op>) -> Self {
        Self {
            subject: None,
            version: 0,
            duty: Duty::Observe,
            is_plan: false,
            is_conclusive: false,
            has_echo: false,
            course: Course::Clean,
            urgency: Urgency::Normal,
            outstanding: 0,
            stages: VecDeque::new(),
            waiting: reads.into_iter().collect(),
            created: 0,
        }
    }

    /// Begins the next stages, for as long as the one before is through. Gives their events.
    pub fn advance(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        while self.is_between_stages() && self.course != Course::Failed {
            let Some(stage) = self.stages.pop_front() else { break };
            (self.urgency, self.created) = (stage.urgency, 0);
            for action in stage.actions {
                match action {
                    Action::Emit(event) => events.push(event),
                    action => self.waiting.push_back(Op::Act(action)),
                }
            }
        }
        events
    }

    /// After [`Self::advance`], this means that the pass is over.
    pub fn is_between_stages(&self) -> bool {
        self.waiting.is_empty() && self.outstanding == 0
    }

    pub fn can_send(&self) -> bool {
        match self.waiting.front() {
            // Slow start: each creation that succeeds lets two more go, so a quota refuses few.
            Some(Op::Act(Action::CreatePod(_))) => self.outstanding < (self.created + 1).min(WINDOW),
            // These share a ConfigMap.
            Some(Op::Act(Action::SaveLogs(_) | Action::ShelveLogs(_))) => self.outstanding == 0,
            Some(_) => self.outstanding < WINDOW,
            None => false,
        }
    }

    pub fn take(&mut self) -> Option<Op> {
        self.waiting.pop_front()
    }

    pub fn put_back(&mut self, op: Op) {
        self.waiting.push_front(op);
    }

    pub fn note_creation(&mut self) {
        self.created += 1;
    }

    /// Ends the plan with this stage. Its other actions are still tried, except for creations.
    pub fn fail(&mut self, course: Course) {
        self.course = self.course.max(course);
        self.stages.clear();
        self.waiting.retain(|op| !matches!(op, Op::Act(Action::CreatePod(_))));
    }

    /// Calls off what has not been sent. The events that report on a stage already sent are still emitted.
    pub fn supersede(&mut self) {
        if self.is_plan {
            let is_report = |stage: &&Stage| stage.actions.iter().all(|action| matches!(action, Action::Emit(_)));
            let reports = if self.waiting.is_empty() { self.stages.iter().take_while(is_report).count() } else { 0 };
            self.stages.truncate(reports);
            self.waiting.clear();
            self.course = self.course.max(Course::Superseded);
        }
    }
}
