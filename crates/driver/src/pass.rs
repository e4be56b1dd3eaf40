//! How far one object's plan, or the reads before it, have got.

use std::collections::VecDeque;
use std::rc::Rc;

use jobwright_wit::{Action, AnnotationChange, Duty, Event, Instant, Question, Stage, Urgency};

use crate::api::Resource;
use crate::archive::Archive;
use crate::cache::Workload;

/// The most requests that one object has in flight.
const MOST_IN_FLIGHT: usize = 16;

/// What a request is for.
pub enum Op {
    /// Reads an object that the cache may be wrong about, because a write to it was not confirmed.
    Refetch(RequestTarget),
    Ask(Question),
    Act(Action),
    /// The further requests of an action on logs.
    Archive(Action, Box<Archive>),
    /// Brings a CronJob's history ConfigMap up to date. The plan goes on if this fails, or is slow.
    SaveHistory,
    /// That ConfigMap has turned out to exist, unknown to the watch. This labels it, and so reads it.
    ReclaimHistory,
}

/// A stage of a plan, as the driver carries it out. Its events and records take effect as soon as it begins.
pub struct PassStage {
    pub urgency: Urgency,
    pub ops: Vec<Op>,
    pub events: Vec<Event>,
    /// They are kept in memory until they are stored.
    pub records: Vec<AnnotationChange>,
}

impl PassStage {
    pub fn new(urgency: Urgency, ops: impl IntoIterator<Item = Op>) -> Self {
        Self { urgency, ops: ops.into_iter().collect(), events: Vec::new(), records: Vec::new() }
    }
}

impl From<Stage> for PassStage {
    fn from(stage: Stage) -> Self {
        let mut converted = Self::new(stage.urgency, []);
        for action in stage.actions {
            match action {
                Action::Emit(event) => converted.events.push(event),
                action => converted.ops.push(Op::Act(action)),
            }
        }
        converted
    }
}

/// The object that a request is about.
#[derive(Clone, PartialEq, Eq)]
pub struct RequestTarget {
    pub resource: Resource,
    pub name: String,
    pub uid: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PassState {
    /// All has gone through so far.
    OnTrack,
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
    pub state: PassState,
    pub urgency: Urgency,
    pub outstanding: usize,
    /// When what has not been sent is called off.
    pub cut_off: Option<Instant>,
    /// The pass waits until then for the reply about a history, and afterwards goes on without it.
    pub history_deadline: Option<Instant>,
    /// The nodes that have not answered for a log in this pass, and are not asked again.
    pub unresponsive_nodes: Vec<String>,
    stages: VecDeque<PassStage>,
    waiting: VecDeque<Op>,
    /// How many of this stage's pod creations have gone through.
    created: usize,
}

impl Pass {
    pub fn of_plan(subject: Option<Rc<Workload>>, version: u64, duty: Duty, stages: Vec<PassStage>) -> Self {
        Self { subject, version, duty, is_plan: true, stages: stages.into(), ..Self::of_reads([]) }
    }

    pub fn of_reads(reads: impl IntoIterator<Item = Op>) -> Self {
        Self {
            subject: None,
            version: 0,
            duty: Duty::Observe,
            is_plan: false,
            state: PassState::OnTrack,
            urgency: Urgency::Normal,
            outstanding: 0,
            cut_off: None,
            history_deadline: None,
            unresponsive_nodes: Vec::new(),
            stages: VecDeque::new(),
            waiting: reads.into_iter().collect(),
            created: 0,
        }
    }

    /// Begins the next stages, for as long as the one before is through. Gives their events and records.
    pub fn advance(&mut self) -> (Vec<Event>, Vec<AnnotationChange>) {
        let (mut events, mut records) = (Vec::new(), Vec::new());
        while self.is_between_stages() && self.state != PassState::Failed {
            let Some(stage) = self.stages.pop_front() else { break };
            (self.urgency, self.created, self.waiting) = (stage.urgency, 0, stage.ops.into());
            events.extend(stage.events);
            records.extend(stage.records);
        }
        (events, records)
    }

    /// After [`Self::advance`], this means that the pass is over.
    pub fn is_between_stages(&self) -> bool {
        self.waiting.is_empty() && self.outstanding == 0
    }

    pub fn can_send(&self) -> bool {
        match self.waiting.front() {
            // Slow start: each creation that succeeds lets two more go, so a quota refuses few.
            Some(Op::Act(Action::CreatePod(_))) => self.outstanding < (self.created + 1).min(MOST_IN_FLIGHT),
            // These share a ConfigMap.
            Some(Op::Act(Action::SaveLogs(_) | Action::ShelveLogs(_)) | Op::Archive(..)) => self.outstanding == 0,
            Some(_) => self.outstanding < MOST_IN_FLIGHT,
            None => false,
        }
    }

    pub fn peek(&mut self) -> Option<&mut Op> {
        self.waiting.front_mut()
    }

    pub fn take(&mut self) -> Option<Op> {
        self.waiting.pop_front()
    }

    pub fn put_back(&mut self, op: Op) {
        self.waiting.push_front(op);
    }

    /// Says whether it was waiting for that reply.
    pub fn stop_waiting_for_history(&mut self) -> bool {
        let was_waiting = self.history_deadline.take().is_some();
        self.outstanding -= usize::from(was_waiting);
        was_waiting
    }

    pub fn note_creation(&mut self) {
        self.created += 1;
    }

    /// Ends the plan with this stage. Its other actions are still tried, except for creations.
    pub fn fail(&mut self, state: PassState) {
        self.state = self.state.max(state);
        self.stages.clear();
        self.waiting.retain(|op| !matches!(op, Op::Act(Action::CreatePod(_))));
    }

    /// Calls off what has not been sent. The events and records that report on a stage already sent still take effect.
    pub fn supersede(&mut self) {
        if self.is_plan {
            let is_report = |stage: &&PassStage| stage.ops.is_empty();
            let reports = if self.waiting.is_empty() { self.stages.iter().take_while(is_report).count() } else { 0 };
            self.stages.truncate(reports);
            self.waiting.clear();
            self.state = self.state.max(PassState::Superseded);
        }
    }
}

#[cfg(test)]
mod tests {
    use jobwright_wit::NewPod;

    use super::*;

    fn create() -> Action {
        Action::CreatePod(NewPod { index: None, annotations: Vec::new() })
    }

    fn release() -> Action {
        Action::RemoveFinalizer("pod".into())
    }

    fn emit(reason: &str) -> Action {
        Action::Emit(Event { warning: false, reason: reason.into(), message: String::new(), once: false })
    }

    fn plan<const N: usize>(stages: [Vec<Action>; N]) -> Pass {
        let stages = stages.map(|actions| Stage { actions, urgency: Urgency::Normal }.into());
        Pass::of_plan(None, 1, Duty::Run, stages.into())
    }

    /// Moves the pass on, and gives the reasons of the events that take effect.
    fn advance(pass: &mut Pass) -> Vec<String> {
        pass.advance().0.into_iter().map(|event| event.reason).collect()
    }

    /// Sends all that the pass allows, and says how many requests that was.
    fn send(pass: &mut Pass) -> usize {
        let before = pass.outstanding;
        while pass.can_send() {
            pass.take().unwrap();
            pass.outstanding += 1;
        }
        pass.outstanding - before
    }

    #[test]
    fn a_stage_begins_only_when_every_reply_of_the_one_before_has_come() {
        let mut pass = plan([vec![release(), release(), emit("First")], vec![emit("Second")]]);
        assert_eq!(advance(&mut pass), ["First"]);
        assert_eq!(send(&mut pass), 2);
        pass.outstanding -= 1;
        assert!(advance(&mut pass).is_empty() && !pass.is_between_stages());
        pass.outstanding -= 1;
        assert_eq!(advance(&mut pass), ["Second"]);
        assert!(pass.is_between_stages());
    }

    #[test]
    fn no_more_requests_than_the_limit_are_in_flight() {
        for (actions, sent) in [(MOST_IN_FLIGHT, MOST_IN_FLIGHT), (MOST_IN_FLIGHT + 1, MOST_IN_FLIGHT)] {
            let mut pass = plan([vec![release(); actions]]);
            advance(&mut pass);
            assert_eq!(send(&mut pass), sent);
        }
    }

    #[test]
    fn pod_creations_start_slowly_and_double_up_to_the_limit() {
        let mut pass = plan([vec![create(); 50]]);
        advance(&mut pass);
        let batches = [(); 7].map(|()| {
            let sent = send(&mut pass);
            for _ in 0..sent {
                pass.outstanding -= 1;
                pass.note_creation();
            }
            sent
        });
        assert_eq!(batches, [1, 2, 4, 8, 16, 16, 3]);
    }

    #[test]
    fn actions_on_logs_go_one_at_a_time() {
        let mut pass = plan([vec![Action::ShelveLogs(jobwright_wit::Shelf::LatestFailure); 2]]);
        advance(&mut pass);
        assert_eq!(send(&mut pass), 1);
    }

    #[test]
    fn a_failure_drops_creations_and_later_stages_but_not_the_rest_of_its_stage() {
        let mut pass = plan([vec![create(), release(), create()], vec![emit("Later"), release()]]);
        advance(&mut pass);
        pass.fail(PassState::Failed);
        assert!(matches!(pass.take(), Some(Op::Act(Action::RemoveFinalizer(_)))));
        assert!(advance(&mut pass).is_empty() && pass.is_between_stages());
        pass.supersede();
        assert!(pass.state == PassState::Failed);
    }

    #[test]
    fn a_superseded_plan_still_reports_on_a_stage_only_if_all_of_that_was_sent() {
        for (is_sent, reported) in [(true, vec!["Released"]), (false, vec![])] {
            let mut pass = plan([vec![release()], vec![emit("Released")], vec![release()], vec![emit("Later")]]);
            advance(&mut pass);
            if is_sent {
                pass.take().unwrap();
            }
            pass.supersede();
            assert_eq!(advance(&mut pass), reported);
            assert!(pass.is_between_stages() && pass.state == PassState::Superseded);
        }
    }

    #[test]
    fn reads_are_never_superseded() {
        let mut pass = Pass::of_reads([Op::Ask(Question::Node("node".into()))]);
        pass.supersede();
        assert_eq!(send(&mut pass), 1);
    }
}
