//! The start gate: whether each Job that waits for its first pod starts, is held or is skipped.
//!
//! It applies the rules of our own scheduler to Jobs that exist already. There is one difference. A Job that nothing
//! holds back starts however late we come to it, as it would under stock. Only a held run can be lost,
//! whether it is held here or, once it is through, by its own call.

use jobwright_wit::{Action, Child, Duty, Finding, Instant, Question, Urgency};

use super::make_up::CatchUp;
use super::position::Position;
use super::timetable::{self, Timetable};
use super::verdict::{self, Verdict};
use super::view::View;
use super::{concurrency, make_up, place, waiting};
use crate::api::cronjob::{Concurrency, CronJob};
use crate::api::decode;
use crate::error::Error;
use crate::plan::Planner;
use crate::records::runs::{Run, RunOutcome, why};
use crate::records::state::CronJobState;
use crate::schedule::Schedule;
use crate::time::{SECOND, Time};

/// The most Jobs that one plan changes, and the most skipped ones that it deletes.
pub const BATCH: usize = 16;
/// How soon a CronJob that the snapshot is behind on is read again.
const REREAD: i64 = 5 * SECOND;

#[derive(Default)]
pub struct Gate {
    /// Runs start in order, so no Job is made for a later slot while the gate has an earlier one to deal with.
    pub is_busy: bool,
    /// The Job of a slot that comes before those that wait. Nothing is decided until it exists.
    pub make_up: Option<Action>,
    skips: Vec<Action>,
    replaced: Vec<Action>,
    releases: Vec<Action>,
    holds: Vec<Action>,
    /// The record's entries for the newly skipped runs, and for the first held one. A long queue would flood it.
    pub entries: Vec<Run>,
    events: Vec<Action>,
    wake: Option<Instant>,
}

enum Decision {
    Start,
    /// With the time at which the obstacle ends, if it has one.
    Hold(Run, Option<Instant>),
    Skip(Run),
}

/// What the decisions on earlier slots mean for a later one.
#[derive(Default)]
struct Ahead<'a> {
    released: Option<&'a str>,
    held: Option<&'a str>,
}

impl Gate {
    pub fn of(view: &View, state: &mut CronJobState) -> Result<Self, Error> {
        let (waiting, queued) = (runs(view, Position::is_waiting), runs(view, |position| position == Position::Queued));
        let is_busy = !waiting.is_empty() || view.started_before_gap().is_some();
        let mut gate = Self { is_busy, ..Self::default() };
        if !is_busy && queued.is_empty() {
            return Ok(gate);
        }
        if may_have_missed_a_change(view)? {
            return Ok(Self { wake: Some(view.now + REREAD), ..gate });
        }
        let spec = &view.cronjob.spec;
        let schedule = view.schedule(&spec.schedule, spec.time_zone.as_deref()).unwrap_or_else(|_| Schedule::never());
        let timetable = Timetable::new(view, state, schedule);
        gate.follow_queued(view, &timetable, state, &queued);
        // A run that is on its way out must not be taken for one that blocks the next.
        if gate.changes() > 0 {
            return Ok(Self { is_busy: true, ..gate });
        }
        match make_up::catch_up(view, &timetable) {
            CatchUp::Create(job) => gate.make_up = Some(job),
            CatchUp::Done(refused) => {
                gate.entries.extend(refused);
                gate.decide_in_order(view, &timetable, state, &waiting)?;
            }
        }
        Ok(gate)
    }

    /// A run that its own call holds is lost when a held one would be, and a pause calls it back.
    fn follow_queued(
        &mut self,
        view: &View,
        timetable: &Timetable,
        state: &mut CronJobState,
        queued: &[(Instant, &Child)],
    ) {
        for &(slot, job) in queued {
            let Some(run) = waiting::queued_run(slot, job).filter(|_| self.changes() < BATCH) else { continue };
            state.place = state.place.or_else(|| place::of(view, timetable, slot, job));
            let closes = timetable.closes(slot);
            if is_lost(view, timetable, slot) {
                self.skips.push(waiting::skip(job, &run, view.now));
                self.entries.push(run.skipped());
            } else {
                self.holds.extend(pause(view, slot, true).and_then(|it| waiting::hold(job, &it, closes, view.now)));
                self.wake = self.wake.into_iter().chain(closes).min();
                self.entries.push(run);
            }
        }
    }

    fn decide_in_order(
        &mut self,
        view: &View,
        timetable: &Timetable,
        state: &mut CronJobState,
        waiting: &[(Instant, &Child)],
    ) -> Result<(), Error> {
        let mut ahead = Ahead::default();
        for &(slot, job) in waiting {
            let decision = match by_our_rules(view, timetable, state, &ahead, slot, job) {
                Some(decision) => decision,
                // Plugins take a round of questions for each slot, so a call asks about one.
                None if !view.input.context.plugins.is_empty() && self.changes() > 0 => break,
                None => match verdict::of(view, timetable, slot, state, &mut self.events)? {
                    Verdict::Allow => Decision::Start,
                    Verdict::Defer(run, _) if is_lost(view, timetable, slot) => Decision::Skip(run),
                    Verdict::Defer(run, until) => Decision::Hold(run, Some(until)),
                    Verdict::Skip(run) => Decision::Skip(run),
                },
            };
            match decision {
                Decision::Start => {
                    ahead.released = Some(&job.name);
                    self.replaced = concurrency::replacements(view, &view.cronjob.status);
                    self.releases.push(waiting::release(job, view.now));
                }
                Decision::Hold(obstacle, ends) => {
                    let until = ends.into_iter().chain(timetable.closes(slot)).min();
                    self.wake = self.wake.into_iter().chain(until).min();
                    self.holds.extend(waiting::hold(job, &obstacle, until, view.now));
                    if ahead.held.is_none() {
                        ahead.held = Some(&job.name);
                        self.entries.push(obstacle);
                    }
                }
                Decision::Skip(run) => {
                    self.skips.push(waiting::skip(job, &run, view.now));
                    self.entries.extend((run.why != why::ALREADY_RAN).then(|| run.skipped()));
                }
            }
            if self.changes() >= BATCH {
                break;
            }
        }
        Ok(())
    }

    fn changes(&self) -> usize {
        self.skips.len() + self.releases.len() + self.holds.len()
    }

    /// Skips go first: an earlier release of that Job, whose reply was lost, must not land beside the next one.
    pub fn stage(&mut self, planner: &mut Planner) {
        planner.emit(self.events.drain(..));
        planner.wake_by(self.wake);
        for actions in [&mut self.skips, &mut self.replaced, &mut self.releases, &mut self.holds] {
            planner.stage(Urgency::Due, actions.drain(..));
        }
    }
}

/// The Jobs in some position with their slots, oldest first.
fn runs<'a>(view: &View<'a>, is_wanted: fn(Position) -> bool) -> Vec<(Instant, &'a Child)> {
    let jobs = view.input.children.iter().filter(|job| is_wanted(view.position(job)) && !job.deleting);
    let mut runs: Vec<_> = jobs.filter_map(|job| Some((view.slot_of(job)?, job))).collect();
    runs.sort_by_key(|(slot, _)| *slot);
    runs
}

/// The deletions of skipped Jobs. Until `lastScheduleTime` covers a slot, only its Job keeps it from being made again.
pub fn deletions(view: &View) -> Vec<Action> {
    let covered = view.cronjob.status.last_schedule_time.map(Time::instant);
    let skipped = view.input.children.iter().filter(|job| view.position(job) == Position::Skipped && !job.deleting);
    let deletable = skipped.filter(|job| view.slot_of(job) <= covered);
    deletable.take(BATCH).map(|job| Action::DeleteJob(job.uid.clone())).collect()
}

/// `None` if only a plugin could still object.
fn by_our_rules(
    view: &View,
    timetable: &Timetable,
    state: &CronJobState,
    ahead: &Ahead,
    slot: Instant,
    job: &Child,
) -> Option<Decision> {
    if let Some(why) = unwanted(view, timetable, state, slot, job) {
        return Some(Decision::Skip(Run::waiting(slot, why, "", "")));
    }
    let was_held = view.position(job) == Position::Held;
    let obstacle = obstacle(view, timetable, ahead, slot, was_held);
    if (was_held || obstacle.is_some()) && is_lost(view, timetable, slot) {
        let recorded = view.stored_runs().get(Time::of(slot)).filter(|run| run.outcome == RunOutcome::Waiting);
        let why = if timetable.is_too_late(slot) { why::TOO_LATE } else { why::SUPERSEDED };
        let known = obstacle.into_iter().chain(recorded.cloned()).find(|run| !run.is_early());
        return Some(Decision::Skip(known.unwrap_or_else(|| Run::waiting(slot, why, "", ""))));
    }
    obstacle.map(|obstacle| {
        let ends = obstacle.is_early().then_some(slot + timetable.jitter);
        Decision::Hold(obstacle, ends)
    })
}

/// Why the slot is not to run at any time.
fn unwanted(
    view: &View,
    timetable: &Timetable,
    state: &CronJobState,
    slot: Instant,
    job: &Child,
) -> Option<&'static str> {
    let schedule = &timetable.schedule;
    let is_repeated = || !schedule.is_slot(slot) && schedule.clone().once_across_clock_changes(false).is_slot(slot);
    let is_later = |job: &Child| view.slot_of(job).is_some_and(|other| slot < other && other <= timetable.reached);
    let is_replaced = view.cronjob.spec.concurrency_policy == Concurrency::Replace;
    if is_second_job(view, slot, job) {
        Some(why::ALREADY_RAN)
    } else if view.options.dst_once && is_repeated() {
        Some(why::REPEATED_HOUR)
    } else if timetable::changed(view, state) >= Some(Time::of(slot)) {
        Some(if state.resumed >= Some(Time::of(slot)) { why::SUSPENDED } else { why::EDITED })
    } else {
        (is_replaced && view.input.children.iter().any(is_later)).then_some(why::SUPERSEDED)
    }
}

/// If stock has lost its write of `lastScheduleTime`, it makes a slot's Job again as soon as the first has gone. That can
/// be before the first one's end is on record.
fn is_second_job(view: &View, slot: Instant, job: &Child) -> bool {
    // A Job that is held may itself have been let through once, and be what the record names.
    let is_new = view.position(job) == Position::Arrived;
    let had_passed = |gone: &Child| view.slot_of(gone) == Some(slot) && view.position(gone) == Position::Passed;
    view.stored_runs().get(Time::of(slot)).is_some_and(|run| run.has_ended() || (is_new && run.job.is_some()))
        || view.input.departed.iter().any(had_passed)
}

/// What keeps the slot from starting now, plugins aside.
fn obstacle(view: &View, timetable: &Timetable, ahead: &Ahead, slot: Instant, was_held: bool) -> Option<Run> {
    let forbids = view.cronjob.spec.concurrency_policy == Concurrency::Forbid;
    let blocker = || concurrency::blocker(view, &view.cronjob.status).or(ahead.released.filter(|_| forbids));
    if let Some(pause) = pause(view, slot, was_held) {
        return Some(pause);
    }
    let (why, blocker) = if slot > timetable.reached {
        (if timetable.jitter > 0 { why::JITTER } else { why::NOT_DUE }, "")
    } else if let Some(blocker) = blocker() {
        (why::FORBID, blocker)
    } else {
        (why::EARLIER_RUN, ahead.held?)
    };
    Some(Run::waiting(slot, why, blocker, ""))
}

fn pause(view: &View, slot: Instant, was_held: bool) -> Option<Run> {
    if view.cronjob.has_pause_annotation(view.now) {
        return Some(Run::waiting(slot, why::SUSPENDED, "", "the CronJob's annotation jobwright.dev/paused is true"));
    }
    // As under stock, `suspend` does not call back a run that was under way. One that we were holding was not.
    if was_held && view.is_paused() {
        return Some(Run::waiting(slot, why::SUSPENDED, "", "the CronJob's spec.suspend is true"));
    }
    None
}

fn is_lost(view: &View, timetable: &Timetable, slot: Instant) -> bool {
    timetable.closes(slot).is_some_and(|closes| closes <= view.now)
}

/// Stock answers a resume or an edit with a Job at once, and that can reach us before the change does. Under
/// `retroactive: false` the change decides, so the server has the last word on it.
fn may_have_missed_a_change(view: &View) -> Result<bool, Error> {
    let has_arrival = || view.input.children.iter().any(|job| view.position(job) == Position::Arrived);
    if view.options.retroactive || view.input.context.duty != Duty::Gate || !has_arrival() {
        return Ok(false);
    }
    let question = Question::Cronjob(view.cronjob.metadata.name.clone());
    let essence = |it: &CronJob| (it.spec.schedule.clone(), it.spec.time_zone.clone(), it.is_paused(view.now));
    match view.input.context.answer(&question) {
        None => Err(Error::Ask(vec![question])),
        Some(Finding::Found(json)) => Ok(essence(&decode("CronJob", json)?) != essence(&view.cronjob)),
        Some(Finding::Absent | Finding::Unavailable(_)) => Ok(true),
    }
}
