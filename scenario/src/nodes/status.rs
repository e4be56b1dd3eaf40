//! What a kubelet says of a pod: its status and its events.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jobwright_wit::Instant;

use super::container::{Container, Exit, Role, State};
use super::pod::Surroundings;
use crate::format::{Ending, Starting};
use crate::json::{Json, items, meta, object, text, write_time};
use crate::{Address, Command};

/// What has been said so far, so that nothing is said twice.
#[derive(Default)]
pub struct Report {
    conditions: BTreeMap<&'static str, Json>,
    sent: Json,
    events: BTreeSet<String>,
}

impl Report {
    pub fn is_final(&self) -> bool {
        matches!(text(&self.sent["phase"]), "Succeeded" | "Failed")
    }

    pub fn set_condition(&mut self, now: Instant, kind: &'static str, holds: bool, reason: &str, message: &str) {
        let status = if holds { "True" } else { "False" };
        let condition = self.conditions.entry(kind).or_default();
        if condition["status"] != status {
            *condition = object! { "type": kind, "status": status, "lastTransitionTime": write_time(now) };
        }
        for (field, value) in [("reason", reason), ("message", message)].into_iter().filter(|(_, it)| !it.is_empty()) {
            condition[field] = value.into();
        }
    }

    /// Adds the conditions, and keeps those that others have set.
    pub fn send(&mut self, pod: &Json, mut status: Json, commands: &mut VecDeque<Command>) {
        let foreign =
            items(&pod["status"]["conditions"]).iter().filter(|it| !self.conditions.contains_key(text(&it["type"])));
        status["conditions"] = foreign.chain(self.conditions.values()).cloned().collect();
        if status != self.sent {
            let patch = object! { "metadata": object! { "uid": meta(pod, "uid") }, "status": status.clone() };
            commands.push_back(Command::MergeStatus(Address::of(pod, ""), patch));
            self.sent = status;
        }
    }

    pub fn emit(
        &mut self,
        pod: &Json,
        at: &mut Surroundings<'_>,
        (reason, message): (&str, &str),
        about: Option<&Container>,
    ) {
        if !self.events.insert(message.into()) {
            return;
        }
        let [namespace, name, uid] = ["namespace", "name", "uid"].map(|field| meta(pod, field));
        let list = |container: &Container| if container.is_init() { "initContainers" } else { "containers" };
        let path = about.map(|container| format!("spec.{}{{{}}}", list(container), container.name)).unwrap_or_default();
        let object = object! { "apiVersion": "v1", "kind": "Pod", "namespace": namespace, "name": name, "uid": uid, "fieldPath": path };
        at.commands.push_back(Command::Create(object! {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": object! { "namespace": namespace, "name": format!("{name}.{:.8}{}", uid, self.events.len()) },
            "involvedObject": object,
            "type": if reason == "Scheduled" { "Normal" } else { "Warning" },
            "reason": reason,
            "message": message,
            "source": object! { "component": if reason.contains("Schedul") { "default-scheduler" } else { "kubelet" } },
            "firstTimestamp": write_time(at.now),
            "lastTimestamp": write_time(at.now),
            "count": 1,
        }));
    }
}

/// The status of a pod on a node, whose conditions go into `report`.
pub fn describe(
    containers: &[Container],
    started: Instant,
    is_overdue: bool,
    now: Instant,
    report: &mut Report,
) -> Json {
    let regular = || containers.iter().filter(|container| !container.is_init());
    let is_ready = |container: &Container| container.ready_at().is_some_and(|at| at <= now);
    let is_initialised = containers.iter().all(|container| match container.role {
        Role::Init => container.has_succeeded(),
        Role::Sidecar => container.has_run(),
        Role::Main | Role::Injected => true,
    });
    let phase = match containers.iter().all(Container::is_over) {
        true if !is_overdue && regular().all(Container::has_succeeded) => "Succeeded",
        true => "Failed",
        false if regular().all(Container::has_run) => "Running",
        false => "Pending",
    };
    report.set_condition(now, "PodScheduled", true, "", "");
    report.set_condition(now, "Initialized", is_initialised, "", "");
    report.set_condition(now, "Ready", containers.iter().all(|it| it.role == Role::Init || is_ready(it)), "", "");

    let describe = |container: &Container| {
        object! {
            "name": &container.name,
            "image": &container.image,
            "imageID": "",
            "ready": is_ready(container),
            "started": matches!(container.state, State::Running(_)),
            "restartCount": container.restarts,
            "state": state(container, is_initialised, is_overdue),
            "lastState": container.last.as_ref().map_or_else(|| object! {}, terminated),
        }
    };
    let mut status = object! { "phase": phase, "startTime": write_time(started) };
    status["containerStatuses"] = regular().map(describe).collect();
    if containers.iter().any(Container::is_init) {
        status["initContainerStatuses"] = containers.iter().filter(|it| it.is_init()).map(describe).collect();
    }
    if is_overdue && phase == "Failed" {
        status["reason"] = "DeadlineExceeded".into();
        status["message"] = "The pod ran past its active deadline".into();
    }
    status
}

fn state(container: &Container, is_initialised: bool, is_overdue: bool) -> Json {
    let waiting =
        |reason: &str, message: String| object! { "waiting": object! { "reason": reason, "message": message } };
    match (&container.state, container.course.starting) {
        (State::Running(since), _) => object! { "running": object! { "startedAt": write_time(*since) } },
        (State::Ended(exit), _) => terminated(exit),
        (State::BackingOff(_), _) => {
            waiting("CrashLoopBackOff", format!("back-off restarting container {}", container.name))
        }
        (State::Starting(_), Starting::NeverPull) => {
            waiting("ImagePullBackOff", format!("Back-off pulling image {:?}", container.image))
        }
        (State::Starting(_), Starting::Never) => waiting("CreateContainerConfigError", missing_secret(container)),
        (State::Abandoned, _) if is_initialised || is_overdue || container.is_init() => {
            object! { "terminated": object! { "exitCode": 137, "reason": "ContainerStatusUnknown" } }
        }
        _ => {
            object! { "waiting": object! { "reason": if is_initialised { "ContainerCreating" } else { "PodInitializing" } } }
        }
    }
}

/// Why a container that never starts does not.
pub fn missing_secret(container: &Container) -> String {
    format!("secret \"{}-credentials\" not found", container.name)
}

fn terminated(exit: &Exit) -> Json {
    let reason = match exit.ending {
        Ending::Exit(0) => "Completed",
        Ending::Exit(_) => "Error",
        Ending::OutOfMemory => "OOMKilled",
    };
    let (started, finished) = (write_time(exit.started), write_time(exit.finished));
    let mut end =
        object! { "exitCode": i32::from(exit.code()), "reason": reason, "startedAt": started, "finishedAt": finished };
    if !exit.message.is_empty() {
        end["message"] = exit.message.as_str().into();
    }
    object! { "terminated": end }
}
