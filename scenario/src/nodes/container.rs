//! One container, from being asked to start to its last exit.

use jobwright_wit::Instant;

use super::rules::{Course, Rules};
use crate::format::{Ending, Running, Starting, Stopping};
use crate::json::SECOND;

const FIRST_BACKOFF: i64 = 10 * SECOND;
const LONGEST_BACKOFF: i64 = 300 * SECOND;
const KILLED: u8 = 137;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Init,
    /// An init container that restarts always.
    Sidecar,
    Main,
    /// A regular container that the webhook added.
    Injected,
}

#[derive(Debug)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub role: Role,
    pub restarts: u32,
    pub state: State,
    pub last: Option<Exit>,
    pub course: Course,
}

#[derive(Clone, Debug)]
pub enum State {
    /// Its turn has not come.
    Queued,
    /// Since then.
    Starting(Instant),
    /// Since then.
    Running(Instant),
    /// Until then.
    BackingOff(Instant),
    Ended(Exit),
    /// The pod ended before it ran.
    Abandoned,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub ending: Ending,
    pub started: Instant,
    pub finished: Instant,
    pub message: String,
    pub logs: String,
}

/// SIGTERM at one time, and SIGKILL at another.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub at: Instant,
    pub kill: Instant,
}

impl Exit {
    pub fn code(&self) -> u8 {
        match self.ending {
            Ending::Exit(code) => code,
            Ending::OutOfMemory => KILLED,
        }
    }
}

impl Container {
    pub fn new(name: &str, image: &str, role: Role, rules: &Rules<'_>) -> Self {
        let course = rules.course(name, role, 0);
        Self { name: name.into(), image: image.into(), role, restarts: 0, state: State::Queued, last: None, course }
    }

    pub fn is_init(&self) -> bool {
        matches!(self.role, Role::Init | Role::Sidecar)
    }

    pub fn is_over(&self) -> bool {
        matches!(self.state, State::Ended(_) | State::Abandoned)
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(&self.state, State::Ended(exit) if exit.code() == 0)
    }

    /// Whether it runs or has run.
    pub fn has_run(&self) -> bool {
        matches!(self.state, State::Running(_) | State::Ended(_)) || self.last.is_some()
    }

    /// When it is, or will be, ready.
    pub fn ready_at(&self) -> Option<Instant> {
        let State::Running(since) = self.state else { return None };
        Some(since + self.course.readiness.0?)
    }

    /// Goes through every change that is due, and gives the time of the next.
    pub fn advance(&mut self, now: Instant, stop: Option<Stop>, retries: bool, rules: &Rules<'_>) -> Option<Instant> {
        loop {
            self.state = match self.state {
                State::Ended(_) | State::Abandoned => return None,
                State::Running(since) => match self.end(since, stop)? {
                    (at, _) if at > now => return Some(at),
                    (at, ending) => self.exit(since, at, ending, stop.is_none() && retries),
                },
                _ if stop.is_some() => match self.course.stopping {
                    Stopping::Never => return None,
                    _ => self.last.clone().map_or(State::Abandoned, State::Ended),
                },
                State::Queued => return None,
                State::Starting(since) => match self.course.starting {
                    Starting::After(delay) if since + delay <= now => State::Running(since + delay),
                    Starting::After(delay) => return Some(since + delay),
                    Starting::NeverPull | Starting::Never => return None,
                },
                State::BackingOff(until) if until > now => return Some(until),
                State::BackingOff(until) => {
                    self.restarts += 1;
                    self.course = rules.course(&self.name, self.role, self.restarts);
                    State::Starting(until)
                }
            };
        }
    }

    /// Whichever comes first: its own end, its answer to SIGTERM, or SIGKILL.
    fn end(&self, since: Instant, stop: Option<Stop>) -> Option<(Instant, Ending)> {
        let own = match self.course.running {
            Running::For(length, ending) => Some((since + length, ending)),
            Running::Forever => None,
        };
        let (answer, kill) = match (stop, self.course.stopping) {
            (Some(stop), Stopping::After(delay, code)) => {
                (Some((stop.at + delay, Ending::Exit(code))), Some(stop.kill))
            }
            (Some(stop), Stopping::Ignore) => (None, Some(stop.kill)),
            (Some(_), Stopping::Never) | (None, _) => (None, None),
        };
        [own, answer, kill.map(|at| (at, Ending::Exit(KILLED)))].into_iter().flatten().min_by_key(|(at, _)| *at)
    }

    fn exit(&mut self, started: Instant, finished: Instant, ending: Ending, retries: bool) -> State {
        let Course { message, logs, .. } = self.course.clone();
        let exit = Exit { ending, started, finished, message, logs };
        if !retries || (exit.code() == 0 && self.role != Role::Sidecar) {
            return State::Ended(exit);
        }
        self.last = Some(exit);
        let wait = self.restarts.checked_sub(1).map_or(0, |doublings| FIRST_BACKOFF << doublings.min(5));
        State::BackingOff(finished + wait.min(LONGEST_BACKOFF))
    }
}
