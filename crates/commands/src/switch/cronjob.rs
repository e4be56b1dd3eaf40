//! The patches that move a CronJob between controllers.
//!
//! Both schedulers go on from `status.lastScheduleTime` and give a slot's Job the same name, so no slot is lost or
//! doubled, provided that every field changes at once and from a state that has been seen.

use jiff::Timestamp;
use jobwright_driver::{Kind, ObjectRef, Plugins};
use jobwright_rollout::plugins::Bindings;
use jobwright_rules::adoption::Adoption;
use jobwright_rules::api::cronjob as rules;
use jobwright_rules::api::namespace::Namespace;
use jobwright_rules::cronjob::decides_runs;
use jobwright_terminal::Problem;
use jobwright_wit::{Mode, names};
use k8s_openapi::api::batch::v1::CronJob;
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use crate::patch::{difference, subject};

const MANAGED_BY: &[&str] = &["spec", "jobTemplate", "spec", "managedBy"];
const RUN_LABEL: &[&str] = &["spec", "jobTemplate", "metadata", "labels", names::RUN_LABEL];
pub const SUSPEND: &[&str] = &["spec", "suspend"];
const SCHEDULER: &[&str] = &["metadata", "annotations", names::SCHEDULER];
pub const PAUSED: &[&str] = &["metadata", "annotations", names::PAUSED];
pub const PAUSED_UNTIL: &[&str] = &["metadata", "annotations", names::PAUSED_UNTIL];

/// The CronJob as the core reads it, for the core's rules about it.
pub fn for_rules(cronjob: &CronJob) -> Result<rules::CronJob, Problem> {
    serde_json::from_value(json!(cronjob))
        .map_err(|error| Problem::new(format!("{} cannot be read: {error}", subject(cronjob))))
}

pub fn is_paused(cronjob: &rules::CronJob) -> bool {
    cronjob.is_paused(Timestamp::now().as_millisecond())
}

pub fn adopt(cronjob: &CronJob, scheduler: bool) -> Result<Value, Problem> {
    if let Some(other) = manager(cronjob).filter(|it| ![names::MANAGED_BY, names::MANAGED_BY_STOCK].contains(it)) {
        return Err(Problem::new(format!("{}: its Jobs are run by {other}", subject(cronjob)))
            .help("remove spec.managedBy from its jobTemplate first"));
    }
    let mut wanted = vec![(MANAGED_BY, json!(names::MANAGED_BY))];
    if scheduler {
        let read = for_rules(cronjob)?;
        let paused = json!(is_paused(&read).then_some("true"));
        // A suspension has no end, so the annotation that takes its place must have none.
        if !is_paused(&read) || (read.spec.suspend && !read.is_handed_over()) {
            wanted.push((PAUSED_UNTIL, Value::Null));
        }
        wanted.extend([(SCHEDULER, json!(names::SCHEDULER_JOBWRIGHT)), (PAUSED, paused), (SUSPEND, json!(true))]);
    }
    Ok(difference(cronjob, wanted))
}

/// What becomes of the label on a CronJob's namespace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NamespaceLabel {
    Absent,
    Stays,
    Goes,
}

/// It undoes [`adopt`] and adoption by label, and is empty if there is nothing to undo.
pub fn release(cronjob: &CronJob, scheduler: bool, label: NamespaceLabel) -> Result<Value, Problem> {
    let (read, mut wanted) = (for_rules(cronjob)?, Vec::new());
    if manager(cronjob) == Some(names::MANAGED_BY) {
        wanted.push((MANAGED_BY, Value::Null));
    }
    if label == NamespaceLabel::Stays && manager(cronjob).is_none_or(|manager| manager == names::MANAGED_BY) {
        wanted.push((RUN_LABEL, json!("false")));
    } else if template_label(cronjob) == Some("true") {
        wanted.push((RUN_LABEL, Value::Null));
    }
    if scheduler && read.is_handed_over() {
        wanted.extend([(SCHEDULER, Value::Null), (SUSPEND, json!(is_paused(&read)))]);
        wanted.extend([(PAUSED, Value::Null), (PAUSED_UNTIL, Value::Null)]);
    } else if !read.is_handed_over() && is_paused_by_jobwright(cronjob, label != NamespaceLabel::Absent)? {
        wanted.extend([(PAUSED, Value::Null), (PAUSED_UNTIL, Value::Null), (SUSPEND, json!(true))]);
    }
    Ok(difference(cronjob, wanted))
}

/// Whether the pause annotation is in force. Stock does not know it.
pub fn is_paused_by_jobwright(cronjob: &CronJob, is_namespace_labelled: bool) -> Result<bool, Problem> {
    let read = for_rules(cronjob)?;
    let is_ours = decides_runs(&read, Mode::OptIn, is_adopted_by_label(&read, is_namespace_labelled));
    Ok(is_ours && read.has_pause_annotation(Timestamp::now().as_millisecond()))
}

/// Whether a webhook that covers its namespace would adopt its Jobs.
pub fn is_adopted_by_label(cronjob: &rules::CronJob, is_namespace_labelled: bool) -> bool {
    let labels = is_namespace_labelled.then(|| (names::RUN_LABEL.into(), "true".into()));
    let namespace = Namespace::with_labels(labels.into_iter().collect());
    Adoption { namespace, controller_namespace: None }.of_template(cronjob).adopts()
}

/// The plugins that are bound to a CronJob, and those that it names.
pub fn plugins(cronjob: &ObjectMeta, bindings: &Bindings) -> Vec<String> {
    let ObjectMeta { namespace, name, uid, labels, annotations, .. } = cronjob.clone();
    let [namespace, name, uid] = [namespace, name, uid].map(Option::unwrap_or_default);
    let object = ObjectRef { kind: Kind::CronJob, namespace, name, uid };
    let bound = bindings.bound(&object, &|| labels.clone().unwrap_or_default(), &annotations.unwrap_or_default());
    bound.into_iter().map(|plugin| plugin.name).collect()
}

fn template_label(cronjob: &CronJob) -> Option<&str> {
    cronjob.spec.job_template.metadata.as_ref()?.labels.as_ref()?.get(names::RUN_LABEL).map(String::as_str)
}

pub fn manager(cronjob: &CronJob) -> Option<&str> {
    cronjob.spec.job_template.spec.as_ref()?.managed_by.as_deref()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cronjob(json: Value) -> CronJob {
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn adopting_twice_does_not_take_the_hold_on_stock_for_a_pause() {
        let template = json!({"spec": {"managedBy": names::MANAGED_BY}});
        let adopted = json!({"metadata": {"annotations": {names::SCHEDULER: "jobwright"}}, "spec": {"suspend": true, "jobTemplate": template}});
        assert_eq!(adopt(&cronjob(json!({"spec": {"suspend": false}})), true), Ok(adopted.clone()));
        assert_eq!(adopt(&cronjob(adopted), true), Ok(json!({})));
    }

    #[test]
    fn another_controllers_jobs_are_not_taken() {
        let queued = cronjob(json!({"spec": {"jobTemplate": {"spec": {"managedBy": "example.com/queue"}}}}));
        assert!(adopt(&queued, false).is_err());
    }

    #[test]
    fn a_suspension_that_is_the_users_own_is_left_alone() {
        assert_eq!(release(&cronjob(json!({"spec": {"suspend": true}})), true, NamespaceLabel::Absent), Ok(json!({})));
    }

    #[test]
    fn a_pause_annotation_becomes_a_suspension_only_where_it_was_in_force() {
        let paused = cronjob(json!({"metadata": {"annotations": {names::PAUSED: "true"}}, "spec": {"suspend": false}}));
        assert_eq!(release(&paused, false, NamespaceLabel::Absent), Ok(json!({})));
        let suspension = json!({"metadata": {"annotations": {names::PAUSED: null}}, "spec": {"suspend": true}});
        assert_eq!(release(&paused, false, NamespaceLabel::Goes), Ok(suspension));
    }
}
