//! The options and the plugins that stop applying to CronJobs as they go back to stock.

use std::collections::BTreeMap;

use jobwright_cluster::Cluster;
use jobwright_rollout::home::{ConfigMapStore, Declaration, STATUS, Status};
use jobwright_rollout::plugins::{Bindings, Bound};
use jobwright_rules::cronjob::decides_runs;
use jobwright_rules::options;
use jobwright_terminal::{Problem, aside};
use jobwright_wit::{Mode, names};
use k8s_openapi::api::batch::v1::CronJob;
use kube::{ResourceExt, api::ObjectMeta};

use super::cronjob;

const MOST_NAMED: usize = 10;

#[derive(Default)]
pub struct Lapses {
    /// These three are empty if the controller's status cannot be read.
    mode: Option<Mode>,
    default_options: Vec<String>,
    bindings: Bindings,
    /// The CronJobs, by what they lose.
    losers: BTreeMap<String, Vec<String>>,
}

impl Lapses {
    /// Leaving must not depend on the controller's namespace. Without it, only the CronJobs' annotations count.
    pub async fn read(cluster: &Cluster, home: &str) -> Self {
        let found = ConfigMapStore::new(cluster.clone(), home).get(STATUS).await.unwrap_or_else(|error| {
            if error.code() != Some(403) {
                aside("note", &format!("cannot tell which plugins are bound: {error}"));
            }
            None
        });
        let Some(status) = found.and_then(|it| Status::read(&it.data?)) else { return Self::default() };
        let bound = status.plugins.into_iter().filter_map(|(name, plugin)| {
            let binding = Declaration::read_binding(&plugin.active?.declaration).ok()?;
            Some(Bound::new(name, binding, Err("it is only named".into())))
        });
        let config = status.terms.map(|terms| terms.config());
        Self {
            mode: config.as_ref().map(|config| config.mode),
            default_options: config.into_iter().flat_map(|config| config.defaults).map(|entry| entry.key).collect(),
            bindings: bound.collect(),
            losers: BTreeMap::new(),
        }
    }

    /// Whether Jobwright decides its runs, so that it has something to lose.
    pub fn governs(&self, object: &CronJob, is_namespace_labelled: bool) -> Result<bool, Problem> {
        let read = cronjob::for_rules(object)?;
        let is_adopted = cronjob::is_adopted_by_label(&read, is_namespace_labelled);
        Ok(decides_runs(&read, self.mode.unwrap_or(Mode::OptIn), is_adopted))
    }

    /// Notes a CronJob that goes back to stock altogether.
    pub fn add(&mut self, object: &CronJob, is_namespace_labelled: bool) -> Result<(), Problem> {
        // In `replace` mode there is no stock controller to go back to.
        if self.mode == Some(Mode::Replace) || !self.governs(object, is_namespace_labelled)? {
            return Ok(());
        }
        let options =
            self.options_in_force(object, is_namespace_labelled)?.into_iter().map(|name| format!("option {name}"));
        let plugins = cronjob::plugins(&object.metadata, &self.bindings).into_iter();
        for lost in options.chain(plugins.map(|name| format!("plugin {name}"))) {
            let name = format!("{}/{}", object.namespace().unwrap_or_default(), object.name_any());
            self.losers.entry(lost).or_default().push(name);
        }
        Ok(())
    }

    fn options_in_force(&self, object: &CronJob, is_namespace_labelled: bool) -> Result<Vec<&'static str>, Problem> {
        let is_set = |option: &&str| {
            annotates(&object.metadata, option) || self.default_options.iter().any(|default| default == option)
        };
        let mut in_force: Vec<_> = options::SCHEDULING.into_iter().filter(is_set).collect();
        if cronjob::manager(object) == Some(names::MANAGED_BY)
            || cronjob::is_adopted_by_label(&cronjob::for_rules(object)?, is_namespace_labelled)
        {
            let template = &object.spec.job_template.metadata;
            let reaches_jobs = |option: &&str| is_set(option) || template.iter().any(|it| annotates(it, option));
            // Stock's Jobs still count toward a group, but they never wait for it.
            in_force.extend(options::RUNNING.into_iter().chain(["group"]).filter(reaches_jobs));
        }
        Ok(in_force)
    }

    pub fn warn(&self) {
        for (lost, cronjobs) in &self.losers {
            let (named, rest) = cronjobs.split_at(cronjobs.len().min(MOST_NAMED));
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            aside("warning", &format!("under stock, the {lost} no longer applies to {}{more}", named.join(", ")));
        }
    }
}

fn annotates(metadata: &ObjectMeta, option: &str) -> bool {
    metadata.annotations.as_ref().is_some_and(|all| all.contains_key(&format!("{}{option}", names::PREFIX)))
}
