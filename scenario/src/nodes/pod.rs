//! One pod's life: scheduling, starting its containers in order, and ending them.

use std::collections::VecDeque;

use jobwright_wit::Instant;
use serde_json::json;

use super::container::{Container, Role, State, Stop};
use super::rules::Rules;
use super::status::{self, Report};
use crate::format::Starting;
use crate::json::{Json, SECOND, is_terminal, items, meta, object, read_time, text};
use crate::{Address, Command};

/// How long a pod tolerates an unreachable node.
const TOLERATION: i64 = 300 * SECOND;

pub struct Surroundings<'a> {
    pub now: Instant,
    pub rules: Rules<'a>,
    /// The node that takes new pods.
    pub node: String,
    pub commands: &'a mut VecDeque<Command>,
}

pub struct Life {
    /// As last seen.
    pub pod: Json,
    pub seen: Instant,
    /// Its place in the agenda.
    pub visit: Option<(Instant, u64)>,
    /// Since when its node has been silent.
    pub cut_off: Option<Instant>,
    is_bound: bool,
    started: Option<Instant>,
    containers: Vec<Container>,
    stop: Option<Stop>,
    /// When its regular containers were over, and its sidecars were told to stop.
    wound_down: Option<Instant>,
    is_overdue: bool,
    is_removed: bool,
    report: Report,
}

impl Life {
    pub fn new(now: Instant, pod: Json) -> Self {
        let (visit, cut_off, is_bound, started, containers, stop, wound_down, is_overdue, is_removed) =
            Default::default();
        let report = Report::default();
        Self {
            pod,
            seen: now,
            visit,
            cut_off,
            is_bound,
            started,
            containers,
            stop,
            wound_down,
            is_overdue,
            is_removed,
            report,
        }
    }

    pub fn node(&self) -> Option<&str> {
        self.pod["spec"]["nodeName"].as_str()
    }

    fn deletion(&self) -> Option<Instant> {
        read_time(&self.pod["metadata"]["deletionTimestamp"])
    }

    /// Gives the time at which to look again.
    pub fn advance(&mut self, at: &mut Surroundings<'_>) -> Option<Instant> {
        if self.node().is_none() {
            return self.schedule(at);
        }
        if let Some(since) = self.cut_off {
            return self.languish(since, at);
        }
        let next = if is_terminal(&self.pod) || self.report.is_final() { None } else { self.run(at) };
        if self.deletion().is_some() && (is_terminal(&self.pod) || self.report.is_final()) && !self.is_removed {
            self.is_removed = true;
            let options = json!({ "gracePeriodSeconds": 0, "preconditions": { "uid": meta(&self.pod, "uid") } });
            at.commands.push_back(Command::Delete(Address::of(&self.pod, ""), options));
        }
        next
    }

    fn schedule(&mut self, at: &mut Surroundings<'_>) -> Option<Instant> {
        let is_gated = !items(&self.pod["spec"]["schedulingGates"]).is_empty();
        if is_gated || self.is_bound || self.deletion().is_some() || is_terminal(&self.pod) {
            return None;
        }
        let due = at.rules.scheduling().0.map(|delay| self.seen + delay);
        if due.is_none_or(|due| due > at.now) {
            const WHY: &str = "0/1 nodes are available: 1 Insufficient cpu.";
            self.report.set_condition(at.now, "PodScheduled", false, "Unschedulable", WHY);
            self.report.send(&self.pod, object! {}, at.commands);
            self.report.emit(&self.pod, at, ("FailedScheduling", WHY), None);
            return due;
        }
        self.is_bound = true;
        at.commands.push_back(Command::Bind(Address::of(&self.pod, ""), at.node.clone()));
        let (namespace, name) = (meta(&self.pod, "namespace"), meta(&self.pod, "name"));
        let message = format!("Successfully assigned {namespace}/{name} to {}", at.node);
        self.report.emit(&self.pod, at, ("Scheduled", &message), None);
        None
    }

    /// What the control plane does about a pod whose kubelet has gone silent.
    fn languish(&mut self, since: Instant, at: &mut Surroundings<'_>) -> Option<Instant> {
        if is_terminal(&self.pod) {
            return None;
        }
        self.report.set_condition(since, "Ready", false, "", "");
        self.report.send(&self.pod, object! {}, at.commands);
        if at.now < since + TOLERATION {
            return Some(since + TOLERATION);
        }
        if self.deletion().is_none() {
            self.evict(at.now, "DeletionByTaintManager", at.commands);
        }
        None
    }

    pub fn evict(&mut self, now: Instant, reason: &str, commands: &mut VecDeque<Command>) {
        self.report.set_condition(now, "DisruptionTarget", true, reason, "The pod is being evicted");
        self.report.send(&self.pod, object! {}, commands);
        commands.push_back(Command::Delete(Address::of(&self.pod, ""), json!({})));
    }

    fn run(&mut self, at: &mut Surroundings<'_>) -> Option<Instant> {
        if self.started.is_none() {
            self.containers = containers(&self.pod, &at.rules);
        }
        let started = *self.started.get_or_insert(at.now);
        let deadline = self.pod["spec"]["activeDeadlineSeconds"]
            .as_i64()
            .map(|seconds| started.saturating_add(seconds.saturating_mul(SECOND)));
        let grace =
            self.pod["spec"]["terminationGracePeriodSeconds"].as_i64().unwrap_or(30).clamp(0, i32::MAX.into()) * SECOND;
        // First what happened by itself up to now, so that a stop does not undo it.
        self.run_containers(at, grace);
        if self.stop.is_none() && self.wound_down.is_none() && deadline.is_some_and(|deadline| deadline <= at.now) {
            (self.is_overdue, self.stop) = (true, Some(Stop { at: at.now, kill: at.now + grace }));
        }
        if let Some(due) = self.deletion().map(|due| due.max(at.now)) {
            let stop = self.stop.get_or_insert(Stop { at: at.now, kill: due });
            stop.kill = stop.kill.min(due);
        }
        let next = self.run_containers(at, grace);

        let status = status::describe(&self.containers, started, self.is_overdue, at.now, &mut self.report);
        self.report.send(&self.pod, status, at.commands);
        self.complain(at);
        let readiness = self.containers.iter().filter_map(Container::ready_at);
        readiness.chain(deadline).filter(|later| *later > at.now).chain(next).min().filter(|_| !self.report.is_final())
    }

    fn run_containers(&mut self, at: &Surroundings<'_>, grace: i64) -> Option<Instant> {
        let (now, retries) = (at.now, self.pod["spec"]["restartPolicy"] != "Never");
        let (mut is_turn, mut has_init_failed, mut next) = (true, false, Vec::new());
        for container in &mut self.containers {
            if is_turn && self.stop.is_none() && matches!(container.state, State::Queued) {
                container.state = State::Starting(now);
            }
            let is_sidecar = container.role == Role::Sidecar;
            // Sidecars outlive the others.
            let stop = self.stop.filter(|_| !is_sidecar).or(has_init_failed.then_some(Stop { at: now, kill: now }));
            if !is_sidecar || self.wound_down.is_none() {
                next.extend(container.advance(now, stop, retries || is_sidecar, &at.rules));
            }
            has_init_failed |= container.role == Role::Init && container.is_over() && !container.has_succeeded();
            is_turn &= match container.role {
                Role::Init => container.has_succeeded(),
                Role::Sidecar => container.has_run(),
                Role::Main | Role::Injected => true,
            };
        }
        if self.containers.iter().all(|container| container.role == Role::Sidecar || container.is_over()) {
            let since = *self.wound_down.get_or_insert(now);
            let stop = Stop { at: since, kill: self.stop.map_or(since + grace, |stop| stop.kill.max(since)) };
            next = self.containers.iter_mut().filter_map(|it| it.advance(now, Some(stop), false, &at.rules)).collect();
        }
        next.into_iter().min()
    }

    /// The Warning events of a kubelet.
    fn complain(&mut self, at: &mut Surroundings<'_>) {
        for container in &self.containers {
            let (reason, message) = match (&container.state, container.course.starting) {
                (State::Starting(_), Starting::NeverPull) => {
                    ("Failed", format!("Failed to pull image {:?}: not found", container.image))
                }
                (State::Starting(_), Starting::Never) => {
                    ("Failed", format!("Error: {}", status::missing_secret(container)))
                }
                (State::BackingOff(_), _) => {
                    ("BackOff", format!("Back-off restarting failed container {}", container.name))
                }
                _ => continue,
            };
            self.report.emit(&self.pod, at, (reason, &message), Some(container));
        }
    }

    pub fn logs(&self, name: &str, previous: bool) -> Option<&str> {
        let container = self.containers.iter().find(|container| container.name == name && self.cut_off.is_none())?;
        match &container.state {
            State::Running(_) | State::Ended(_) if !previous => Some(&container.course.logs),
            _ => container.last.as_ref().map(|exit| exit.logs.as_str()),
        }
    }
}

/// In the order in which they start.
fn containers(pod: &Json, rules: &Rules<'_>) -> Vec<Container> {
    let new = |spec: &Json, role| Container::new(text(&spec["name"]), text(&spec["image"]), role, rules);
    let init = items(&pod["spec"]["initContainers"]).iter();
    let init = init.map(|spec| new(spec, if spec["restartPolicy"] == "Always" { Role::Sidecar } else { Role::Init }));
    let regular = items(&pod["spec"]["containers"]).iter();
    let regular =
        regular.map(|spec| new(spec, if rules.is_injected(text(&spec["name"])) { Role::Injected } else { Role::Main }));
    let mut all: Vec<_> = init.chain(regular).collect();
    // In a manifest with only regular containers, those after the first are taken for its sidecars.
    if rules.sidecar_never_starts() && !all.iter().any(|it| matches!(it.role, Role::Sidecar | Role::Injected)) {
        all.iter_mut().filter(|it| it.role == Role::Main).skip(1).for_each(|it| it.course.starting = Starting::Never);
    }
    all
}
