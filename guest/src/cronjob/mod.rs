//! Running a CronJob, or keeping the record of one that another controller runs.

mod history;
mod journal;
mod status;
#[cfg(test)]
mod tests;
mod timetable;
mod turn;
mod verdict;
mod view;

use jobwright_wit::{Action, CronjobInput, Duty, Instant, Mode, Plan, Urgency};

use self::journal::Journal;
use self::timetable::Timetable;
pub use self::timetable::{is_job_of_slot, jitter, job_name};
use self::turn::Turn;
use self::view::View;
use crate::options;
use crate::plan::{Error, Planner, status_is_held_up, warn_once};
use crate::time::{SECOND, Time};

pub fn plan(input: &CronjobInput) -> Result<Plan, Error> {
    let (view, complaints) = View::new(input)?;
    let mut planner = Planner::default();
    planner.emit(options::warnings(complaints));
    let stock_schedules = input.context.mode != Mode::Replace && !view.cronjob.spec.suspend;
    match input.context.duty {
        Duty::Run if stock_schedules => {
            let message = "Standing down: spec.suspend is false, so the stock controller schedules this CronJob. \
                           Set spec.suspend to true, and pause with the annotation jobwright.dev/paused";
            planner.emit([warn_once("SchedulerStoodDown", message)]);
            observe(&view, &mut planner);
        }
        Duty::Run => run(&view, &mut planner)?,
        Duty::Observe => observe(&view, &mut planner),
        Duty::Expire => {}
    }
    Ok(planner.finish())
}

fn run(view: &View, planner: &mut Planner) -> Result<(), Error> {
    let mut state = view.state();
    let (timetable, warnings) = Timetable::of(view, &state);
    let (desired, news) = status::desired(view)?;
    let turn = match &timetable {
        Some(timetable) => Turn::of(view, timetable, &desired, &mut state)?,
        None => Turn::default(),
    };

    planner.emit(warnings.into_iter().chain(turn.events.clone()));
    planner.wake_by(timetable.iter().flat_map(Timetable::wake).chain(turn.wake));
    // Until the status covers a Job's slot, only the Job keeps that slot from starting again, so it must not go yet.
    let may_replace = turn.replaced.is_empty() || desired.last_schedule_time == view.cronjob.status.last_schedule_time;
    // The status can name a new Job only once it exists, so the next call writes it.
    if turn.start.is_some() && may_replace && !status_is_held_up(&view.input.context) {
        planner.stage(Urgency::Due, turn.replaced);
        planner.stage(Urgency::Due, turn.start);
        return Ok(());
    }
    let journal = Journal::of(view, timetable.as_ref(), &state, &turn);
    let pruned = history::expired(view).map(|child| Action::DeleteJob(child.uid.clone()));
    planner.write(Urgency::Normal, &view.cronjob.status, &desired, view.records(&state, &journal.runs));
    planner.emit(news.into_iter().chain(journal.events));
    planner.stage(Urgency::Due, turn.replaced);
    // Pruning comes after the write that covers the Jobs' slots and records their outcomes.
    planner.stage(Urgency::Normal, turn.start.into_iter().chain(pruned));
    if timetable.is_some_and(|timetable| timetable.due.is_empty()) && view.sees_all_active() {
        planner.conclude();
    }
    Ok(())
}

fn observe(view: &View, planner: &mut Planner) {
    if !view.options.record {
        return;
    }
    let state = view.state();
    let (timetable, _) = Timetable::of(view, &state);
    let turn = timetable.as_ref().map(|timetable| Turn::observed(view, timetable)).unwrap_or_default();
    planner.wake_by(timetable.iter().flat_map(Timetable::wake));
    if let Some(until) = timetable.as_ref().and_then(|timetable| stock_is_busy_until(view, timetable, &turn)) {
        planner.wake_by(Some(until));
        return;
    }
    let journal = Journal::of(view, timetable.as_ref(), &state, &turn);
    let status = &view.cronjob.status;
    planner.write(Urgency::Normal, status, status, view.records(&state, &journal.runs));
    planner.emit(journal.events);
}

/// If the stock controller creates a Job and then meets a conflict, it loses track of that Job, and `Forbid` can
/// fail. So the record is not written while that controller is likely to be starting a run.
fn stock_is_busy_until(view: &View, timetable: &Timetable, turn: &Turn) -> Option<Instant> {
    const BEFORE: i64 = 2 * SECOND;
    const AFTER: i64 = 10 * SECOND;
    let startable = timetable.due.first().copied().filter(|_| turn.obstacle.is_none());
    let unlisted = view.cronjob.status.last_schedule_time.map(Time::instant) < view.last_started;
    let job_news = view.all_children().map(|child| child.ending().and_then(|it| it.since).unwrap_or(child.created));
    let trigger = match startable {
        Some(_) if view.stored.paused => Some(view.now),
        _ => job_news.chain(startable).max().filter(|_| unlisted || startable.is_some()),
    };
    let imminent = timetable.next.filter(|next| next - view.now <= BEFORE);
    imminent.into_iter().chain(trigger).map(|at| at + AFTER).find(|until| *until > view.now)
}
