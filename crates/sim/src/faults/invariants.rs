//! The promises that no fault may break, judged from the server's side alone.

use std::collections::{BTreeSet, HashMap};

use jobwright_driver::{Notice, Reply, Request, Resource, Verb};
use jobwright_scenario::Command;
use jobwright_scenario::json::{condition, controller, ending, is_skipped, read_time, text};
use jobwright_wit::{Instant, Mode, names};

use super::after::{self, AfterInvariant};
use super::gate::{self, GateInvariants};
use super::group::GroupInvariant;
use super::workload::REMOVAL_BATCH;
use crate::server::{ApiServer, JobStatus, Object, ObjectChange};
use crate::world::Observer;

pub struct Invariants {
    mode: Mode,
    pub requests: u64,
    violation: Option<String>,
    /// Each Job has a ledger, under its UID.
    ledgers: HashMap<String, PodLedger>,
    /// The names of the Jobs that CronJobs have started.
    slots: BTreeSet<String>,
    /// The names of the Jobs that a user has deleted.
    deleted: BTreeSet<String>,
    /// A user has written a CronJob beside the stock controller, which may then lose track of a Job.
    is_stock_disturbed: bool,
    /// The names of the CronJobs that stock schedules.
    stock_schedules: BTreeSet<String>,
    gate: GateInvariants,
    after: AfterInvariant,
    group: Option<GroupInvariant>,
}

/// What truly became of one Job's pods.
#[derive(Default)]
struct PodLedger {
    created: BTreeSet<String>,
    succeeded: BTreeSet<String>,
    /// Those that have been in an uncounted list.
    listed: BTreeSet<String>,
    /// By Kubernetes' rules some of its pods may go uncounted: those that are removed as surplus, a replacement whose
    /// deleted forerunner succeeded after all, and one that is still terminating when a work queue completes.
    is_excused: bool,
    /// The highest parallelism that it has had. News of a lower one may still be on its way.
    parallelism: i64,
}

type Checked = Result<(), String>;

fn require(holds: bool, broken: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(broken()) }
}

impl Observer for Invariants {
    fn changed(&mut self, _: Instant, change: &ObjectChange, server: &ApiServer) {
        let checked = match (change.object.key.resource, &change.before) {
            (Resource::CronJobs, _) => {
                self.note_scheduler(&change.object);
                Ok(())
            }
            (Resource::Jobs, None) => self.check_new_job(&change.object, server),
            (Resource::Jobs, _) if change.removed => {
                self.note_removal(&change.object, server);
                Ok(())
            }
            _ if self.mode == Mode::Observe => Ok(()),
            (Resource::Pods, _) => self.check_pod(change, server),
            (Resource::Jobs, Some(before)) => {
                self.gate.note_job(&change.object);
                self.check_counts(before, &change.object)
            }
            _ => Ok(()),
        };
        let checked = checked.and_then(|()| self.group.map_or(Ok(()), |group| group.check(change, server)));
        let checked = checked.and_then(|()| self.after.check(change, server));
        self.note(checked.map_err(|why| format!("{}: {why}", change.object.key)));
    }

    fn noticed(&mut self, _: Instant, notice: &Notice) {
        let is_fault =
            matches!(notice, Notice::CoreFailed { .. } | Notice::PlanRefused { .. } | Notice::Unreadable { .. });
        // A read that the core asked for can fail like any request, though not for the core's asking too much.
        let is_failed_read = |error: String| error.starts_with("cannot read") && !error.contains("too many rounds");
        let is_excused = matches!(notice, Notice::CoreFailed { error, .. } if is_failed_read(error.to_string()));
        self.note(require(!is_fault || is_excused, || format!("the driver reports {notice:?}")));
    }

    fn ordered(&mut self, _: Instant, command: &Command) {
        match command {
            Command::Merge(target, _) => {
                self.is_stock_disturbed |= target.kind == "CronJob" && self.mode != Mode::Replace
            }
            Command::Delete(target, _) if target.kind == "Job" => drop(self.deleted.insert(target.name.clone())),
            _ => {}
        }
    }

    fn served(&mut self, _: Instant, request: &Request, reply: &Reply) {
        self.requests += 1;
        let writes_cronjob = request.resource == Resource::CronJobs && request.verb != Verb::Get;
        if writes_cronjob && matches!(reply, Reply::Done(_)) && self.stock_schedules.contains(&request.name) {
            self.note(Err(format!("CronJob {} is written while stock schedules it", request.name)));
        }
        if let (Verb::PatchStatus(patch), Reply::Refused(refusal)) = (&request.verb, reply) {
            self.note(require(refusal.code != 422, || {
                format!("an invalid status was sent: {}: {patch}", refusal.message)
            }));
        }
    }
}

impl Invariants {
    pub fn new(mode: Mode, group: Option<GroupInvariant>) -> Self {
        let (ledgers, slots, deleted, is_stock_disturbed, stock_schedules, gate, after) = Default::default();
        Self {
            mode,
            requests: 0,
            violation: None,
            ledgers,
            slots,
            deleted,
            is_stock_disturbed,
            stock_schedules,
            gate,
            after,
            group,
        }
    }

    fn note_scheduler(&mut self, cronjob: &Object) {
        if self.mode != Mode::Replace && cronjob.spec()["suspend"] != true {
            self.stock_schedules.insert(cronjob.key.name.clone());
        } else {
            self.stock_schedules.remove(&cronjob.key.name);
        }
    }

    /// If a user deletes a Job before the status covers its slot, nothing in the cluster says that the slot has run.
    fn note_removal(&mut self, job: &Object, server: &ApiServer) {
        let slot = read_time(&job.metadata()["annotations"][names::SCHEDULED_TIMESTAMP]);
        let is_covered = owner(job, server).is_some_and(|it| read_time(&it.status()["lastScheduleTime"]) >= slot);
        if self.deleted.contains(&job.key.name) && !is_covered {
            self.slots.remove(&job.key.name);
            self.gate.excuse(&job.key.name);
        }
    }

    fn note(&mut self, checked: Checked) {
        self.violation = self.violation.take().or(checked.err());
    }

    pub fn verdict(&self) -> Checked {
        self.violation.clone().map_or(Ok(()), Err)
    }

    fn check_pod(&mut self, ObjectChange { before, object: pod, .. }: &ObjectChange, server: &ApiServer) -> Checked {
        let Some(job) = owner(pod, server) else { return Ok(()) };
        let ledger = self.ledgers.entry(job.uid.clone()).or_default();
        ledger.created.insert(pod.uid.clone());
        ledger.succeeded.extend((pod.status()["phase"] == "Succeeded").then(|| pod.uid.clone()));
        let was_running = before.as_ref().is_some_and(|before| !before.is_terminal());
        let may_be_surplus = pod.status()["phase"] == "Succeeded" || job.spec()["completions"].is_null();
        ledger.is_excused |= was_running && pod.is_deleting() && may_be_surplus;
        ledger.parallelism = ledger.parallelism.max(job.spec()["parallelism"].as_i64().unwrap_or(0));
        if before.is_some() {
            let untracked = if is_untracked(pod) { untracked_pods(job, server) } else { 0 };
            return require(untracked <= REMOVAL_BATCH, || format!("{untracked} live pods of its Job are untracked"));
        }
        require(!self.gate.was_skipped(job), || "its run was skipped".into())?;
        if let Some(cronjob) = owner(job, server).filter(|_| self.mode == Mode::OptIn) {
            self.gate.check_new_pod(job, cronjob, server)?;
        }
        let active: Vec<_> = server.store().dependents(&job.uid).filter(|it| is_active(it)).collect();
        require(active.len() as i64 <= ledger.parallelism, || "it exceeds the Job's parallelism".into())?;
        let index = |pod: &Object| pod.metadata()["annotations"][names::COMPLETION_INDEX].clone();
        let twins = active.iter().filter(|other| !index(pod).is_null() && index(other) == index(pod)).count();
        require(twins <= 1, || "its index has an active pod already".into())?;
        require(ending(&job.value).is_none(), || "its Job has finished".into())
    }

    fn check_new_job(&mut self, job: &Object, server: &ApiServer) -> Checked {
        let is_scheduled = |job: &Object| !job.metadata()["annotations"][names::SCHEDULED_TIMESTAMP].is_null();
        let Some(cronjob) = owner(job, server).filter(|_| is_scheduled(job) && !self.is_stock_disturbed) else {
            return Ok(());
        };
        // It has yet to pass the gate, and is judged when it does.
        if self.stock_schedules.contains(&cronjob.key.name) && gate::is_gated(job) && self.mode == Mode::OptIn {
            return Ok(());
        }
        require(self.slots.insert(job.key.name.clone()), || "its slot starts twice".into())?;
        // A run that was lost in a queue stays until it is deleted, and never gets a pod.
        let children = server.store().dependents(&cronjob.uid).filter(|child| !is_skipped(&child.value));
        let unfinished = children.filter(|child| is_scheduled(child) && ending(&child.value).is_none()).count();
        require(unfinished <= 1 || cronjob.spec()["concurrencyPolicy"] != "Forbid", || {
            "it overlaps despite Forbid".into()
        })
    }

    fn check_counts(&mut self, before: &Object, job: &Object) -> Checked {
        let (old, new) = (JobStatus::read(before.status())?, JobStatus::read(job.status())?);
        let ledger = self.ledgers.entry(job.uid.clone()).or_default();
        let parallelism = |job: &Object| job.spec()["parallelism"].as_i64().unwrap_or(0);
        ledger.parallelism = ledger.parallelism.max(parallelism(before));
        ledger.is_excused |= job.spec()["suspend"] == true || parallelism(job) < ledger.parallelism;
        for uid in new.uncounted().filter(|uid| !old.uncounted().any(|known| known == *uid)) {
            require(ledger.listed.insert(uid.clone()), || "a pod is counted twice".into())?;
        }
        let succeeded = new.succeeded as usize + new.uncounted_succeeded().len();
        let counted = succeeded + new.failed as usize + new.uncounted_failed().len();
        require(succeeded <= ledger.succeeded.len() && counted <= ledger.created.len(), || {
            "a pod is counted twice".into()
        })?;

        // These policies leave pods out on purpose too. So does a Job that is being deleted.
        let may_skip = ["podFailurePolicy", "successPolicy"].iter().any(|policy| !job.spec()[*policy].is_null());
        let is_exact = !may_skip && !ledger.is_excused && !job.is_deleting() && ending(&job.value).is_some();
        let total = ledger.created.len();
        require(!is_exact || counted == total, || format!("a pod is lost: {counted} of {total} are counted"))?;
        let is_short = Some(i64::from(new.succeeded)) < job.spec()["completions"].as_i64();
        let claims_all = condition(&job.value, "Complete").is_some_and(|it| it["reason"] == "CompletionsReached");
        require(!(claims_all && is_short), || "it is complete too soon".into())
    }

    /// Whenever the controller has nothing left to do, each status it owns must tell the truth, and each pod that can
    /// still count must be tracked.
    pub fn check_idle(&self, server: &ApiServer) -> Checked {
        for job in server.store().list(Resource::Jobs).filter(|_| self.mode != Mode::Observe) {
            require(untracked_pods(job, server) == 0, || format!("a live pod of {} stays untracked", job.key))?;
            let pods = || server.store().dependents(&job.uid).filter(|pod| pod.key.resource == Resource::Pods);
            let terminating = pods().filter(|pod| pod.is_deleting() && !pod.is_terminal()).count();
            for (field, truth) in
                [("active", pods().filter(|pod| is_active(pod)).count()), ("terminating", terminating)]
            {
                let stated = job.status()[field].as_u64().unwrap_or(0);
                require(stated == truth as u64, || format!("{} says {field} is {stated}, and it is {truth}", job.key))?;
            }
        }
        Ok(())
    }

    /// What must hold once the faults are long over.
    pub fn check_converged(&self, server: &ApiServer) -> Checked {
        for object in server.store().all() {
            let broken = match object.key.resource {
                Resource::Pods if object.has_finalizer(names::TRACKING_FINALIZER) => "keeps its finalizer",
                Resource::Pods if !object.is_terminal() => "is still running",
                Resource::Jobs if owner(object, server).is_some_and(|it| gate::keeps_its_slot(object, it)) => continue,
                Resource::Jobs if after::waits_for_untraced_run(object) => continue,
                Resource::Jobs if ending(&object.value).is_none() => "never finishes",
                Resource::Jobs if !object.spec()["ttlSecondsAfterFinished"].is_null() => "outlives its TTL",
                Resource::CronJobs if object.status()["active"][0].is_object() => "lists a Job as active",
                _ if object.is_deleting() => "never goes",
                _ => continue,
            };
            return Err(format!("{} {broken}: {}", object.key, object.status()));
        }
        Ok(())
    }
}

fn is_active(object: &Object) -> bool {
    object.key.resource == Resource::Pods && !object.is_terminal() && !object.is_deleting()
}

fn is_untracked(pod: &Object) -> bool {
    is_active(pod) && !pod.has_finalizer(names::TRACKING_FINALIZER)
}

/// The live pods whose end would go unnoticed, of a Job whose outcome is still open.
fn untracked_pods(job: &Object, server: &ApiServer) -> usize {
    let is_decided = ["SuccessCriteriaMet", "FailureTarget"].iter().any(|kind| condition(&job.value, kind).is_some());
    if is_decided || job.is_deleting() {
        0
    } else {
        server.store().dependents(&job.uid).filter(|pod| is_untracked(pod)).count()
    }
}

fn owner<'a>(object: &Object, server: &'a ApiServer) -> Option<&'a Object> {
    server.store().by_uid(text(&controller(&object.value)?["uid"])).map(AsRef::as_ref)
}
