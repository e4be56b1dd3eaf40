//! Accounting for every slot, in the CronJob's record and in events.

use std::collections::BTreeSet;

use jobwright_wit::{Action, Child, Instant, names};

use super::outcomes::with_children;
use super::position::Position;
use super::timetable::Timetable;
use super::view::View;
use super::{history, long_history, waiting};
use crate::api::cronjob::Concurrency;
use crate::plan::{note_once, warn_once};
use crate::records::Record;
use crate::records::history::History;
use crate::records::runs::{Earlier, Run, RunOutcome, Runs, why};
use crate::records::state::CronJobState;
use crate::time::{SECOND, Time};

/// How many newly lost slots get an entry each. Those before them share one.
const ITEMISED: usize = 10;

pub struct Journal {
    pub runs: Runs,
    pub stored_history: History,
    pub history: History,
    pub events: Vec<Action>,
}

impl Journal {
    /// `obstacles` are the entries of the slots that are held up, or are skipped by this plan.
    pub fn of(view: &View, timetable: Option<&Timetable>, state: &CronJobState, obstacles: Vec<Run>) -> Self {
        let runs = with_children(view, timetable.map_or(0, |timetable| timetable.jitter));
        let (stored_history, history, events) = Default::default();
        let mut journal = Self { runs, stored_history, history, events };
        let at_gate = view.input.children.iter().filter(|job| view.position(job) != Position::Passed);
        let at_gate: BTreeSet<_> = at_gate.filter_map(|job| view.slot_of(job)).collect();
        journal.note_skipped_jobs(view);
        journal.give_up_on_lapsed(view, timetable, &at_gate);
        if let Some(timetable) = timetable {
            journal.account_for_the_rest(view, timetable, state, &at_gate);
        }
        for run in obstacles {
            match run.outcome {
                _ if journal.runs.get(run.at).is_some_and(|known| known.backfilled) => {}
                RunOutcome::Skipped => journal.lose(run),
                _ => journal.runs.set(run),
            }
        }
        journal.runs.next = timetable.and_then(|timetable| timetable.next).map(Time::of);
        if view.options.record {
            journal.stored_history = History::of(&view.cronjob.metadata);
            journal.history = long_history::updated(view, &journal.stored_history, &journal.runs);
        }
        journal.runs.trim();
        journal
    }

    /// A plan that skips a Job records that too, unless it is cut short in between.
    fn note_skipped_jobs(&mut self, view: &View) {
        for job in view.input.children.iter().filter(|job| view.position(job) == Position::Skipped) {
            let Some((slot, condition)) = view.slot_of(job).zip(job.condition(names::WAITING)) else { continue };
            let is_settled = |run: &Run| run.outcome == RunOutcome::Skipped || run.has_ended();
            let known = self.runs.covering(Time::of(slot));
            if !view.options.record || known.is_some_and(is_settled) || self.runs.forgotten >= Some(Time::of(slot)) {
                continue;
            }
            let run = waiting::skipped_run(slot, &condition.message, known);
            // The entry of a slot that got a second Job is about its first.
            if run.why != why::ALREADY_RAN || known.is_none() {
                self.lose(run);
            }
        }
    }

    /// Settles the slots that were waiting, and can no longer start.
    fn give_up_on_lapsed(&mut self, view: &View, timetable: Option<&Timetable>, at_gate: &BTreeSet<Instant>) {
        // While the CronJob is paused, a slot that was waiting may yet start on resuming.
        let is_due = |slot| timetable.map_or(Some(slot) > view.last_started, |timetable| timetable.due.contains(&slot));
        let may_start = |slot| is_due(slot) || at_gate.contains(&slot) || view.arrival() == Some(slot);
        let waiting = self.runs.slots.iter().filter(|run| run.outcome == RunOutcome::Waiting);
        for run in waiting.filter(|run| !may_start(run.at.instant())).cloned().collect::<Vec<_>>() {
            self.lose(if run.is_early() { Run { why: why::JOB_DELETED.into(), ..run } } else { run });
        }
    }

    /// Finds the slots that have neither a Job nor an entry, and can no longer start.
    fn account_for_the_rest(
        &mut self,
        view: &View,
        timetable: &Timetable,
        state: &CronJobState,
        at_gate: &BTreeSet<Instant>,
    ) {
        let stored = view.stored_runs();
        let status = view.cronjob.status.last_schedule_time;
        // A backfill may be for any slot, so its entry says nothing of those before it.
        let latest = stored.slots.iter().rfind(|run| !run.backfilled).map(|run| run.at);
        // The stock controller moves the status by itself, so only the record says how far we have looked. If that is
        // long ago, a slot without a Job is no proof of a lost run.
        let looked = match stored.next {
            Some(next) if !view.schedules => {
                Some(latest.unwrap_or(Time::of(next.instant() - SECOND))).max(history::may_be_pruned_until(view))
            }
            _ => latest.max(status),
        };
        let known =
            [looked, Some(view.cronjob.metadata.created()), state.edited, view.stored.skipped, self.runs.forgotten];
        let after = known.into_iter().flatten().max().unwrap_or_default().instant();
        let until = timetable.due.first().map_or(timetable.reached, |slot| slot - 1);

        let slots: Vec<_> = timetable.schedule.slots_back(after, until).take(ITEMISED + 1).collect();
        for (position, &slot) in slots.iter().enumerate().rev() {
            if self.runs.covering(Time::of(slot)).is_some() || at_gate.contains(&slot) {
                continue;
            }
            let mut run = diagnosis(view, timetable, state, slot);
            if position == ITEMISED {
                let count = timetable.schedule.count(after, slot - 1).slots;
                let from = timetable.schedule.next_after(after).filter(|_| count > 0);
                run.earlier = from.map(|from| Earlier { from: Time::of(from), count });
            }
            if status == Some(run.at) {
                self.runs.set(Run { at: run.at, outcome: RunOutcome::Removed, ..Run::default() });
            } else {
                self.lose(run);
            }
        }
    }

    fn lose(&mut self, run: Run) {
        let run = run.skipped();
        let which = match run.earlier {
            Some(earlier) => format!("The runs from {} to {} were", earlier.from, run.at),
            None => format!("The run of {} was", run.at),
        };
        match run.why.as_str() {
            why::SUSPENDED => {}
            why::PLUGIN | why::REPEATED_HOUR | why::EDITED | why::GATE => {
                self.events.push(note_once("SlotSkipped", format!("{which} skipped because {}", run.cause())))
            }
            _ => self.events.push(warn_once("MissSchedule", format!("{which} lost because {}", run.cause()))),
        }
        self.runs.set(run);
    }
}

/// The likeliest reason why a slot that nobody saw waiting did not start.
fn diagnosis(view: &View, timetable: &Timetable, state: &CronJobState, slot: Instant) -> Run {
    let spans = |child: &&Child| {
        let counts = view.slot_of(child).is_some()
            || view.is_backfill(child)
            || (child.manual && view.options.manual_runs_block);
        counts && child.created <= slot && child.ending().is_none_or(|ending| ending.since > Some(slot))
    };
    let forbids = view.cronjob.spec.concurrency_policy == Concurrency::Forbid;
    let (why, blocker) = match view.input.children.iter().find(spans).filter(|_| forbids) {
        _ if state.resumed >= Some(Time::of(slot)) => (why::SUSPENDED, ""),
        Some(child) => (why::FORBID, child.name.as_str()),
        None if timetable.is_too_late(slot) => (why::TOO_LATE, ""),
        None => (why::SUPERSEDED, ""),
    };
    Run { at: Time::of(slot), why: why.into(), blocker: blocker.into(), ..Run::default() }
}
