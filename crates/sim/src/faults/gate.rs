//! The promises of the start gate. Stock makes the Jobs, so they are about which Jobs get pods.

use std::collections::{BTreeMap, BTreeSet};

use jobwright_scenario::json::{ending, is_skipped, read_time};
use jobwright_wit::{Instant, names};

use crate::server::{ApiServer, Object};

#[derive(Default)]
pub struct GateInvariants {
    /// The UID of the Job that has had pods under each name.
    ran: BTreeMap<String, String>,
    /// The UIDs of the Jobs that were ever skipped.
    skipped: BTreeSet<String>,
}

impl GateInvariants {
    pub fn note_job(&mut self, job: &Object) {
        self.skipped.extend(is_skipped(&job.value).then(|| job.uid.clone()));
    }

    pub fn was_skipped(&self, job: &Object) -> bool {
        self.skipped.contains(&job.uid)
    }

    /// Lets the slot of this Job run again, since a user has removed what showed that it had run.
    pub fn excuse(&mut self, job: &str) {
        self.ran.remove(job);
    }

    pub fn check_new_pod(&mut self, job: &Object, cronjob: &Object, server: &ApiServer) -> Result<(), String> {
        if !is_gated(job) {
            return Ok(());
        }
        if *self.ran.entry(job.key.name.clone()).or_insert_with(|| job.uid.clone()) != job.uid {
            return Err("its slot runs twice".into());
        }
        let is_running = |it: &Object| self.ran.get(&it.key.name) == Some(&it.uid) && ending(&it.value).is_none();
        let running = server.store().dependents(&cronjob.uid).filter(|it| is_running(it)).count();
        match running > 1 && cronjob.spec()["concurrencyPolicy"] == "Forbid" {
            true => Err("its run overlaps another despite Forbid".into()),
            false => Ok(()),
        }
    }
}

pub fn is_gated(job: &Object) -> bool {
    job.spec()["managedBy"] == names::MANAGED_BY && slot(job).is_some()
}

/// A skipped Job must stay while stock might make it again, which is for ever if its CronJob is then suspended.
pub fn keeps_its_slot(job: &Object, cronjob: &Object) -> bool {
    is_skipped(&job.value) && read_time(&cronjob.status()["lastScheduleTime"]) < slot(job)
}

fn slot(job: &Object) -> Option<Instant> {
    read_time(&job.metadata()["annotations"][names::SCHEDULED_TIMESTAMP])
}
