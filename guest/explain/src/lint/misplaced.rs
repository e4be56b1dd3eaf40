//! Options and labels that the controller never sees, and so cannot complain of: they are in the wrong place, or their
//! prefix is misspelt.

use jobwright_rules::text::quote;
use jobwright_wit::lint::Level;
use jobwright_wit::names;
use serde_json::Value;

use super::case::Case;
use super::finding::{Finding, Path};
use super::options::{self, NO_EFFECT};
use super::spelling;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    CronJob,
    Job,
    Pod,
}

pub fn check(case: &Case) -> Vec<Finding> {
    let outer = case.cronjob.iter().map(|_| (Holder::CronJob, Path::to("metadata")));
    let inner = [(Holder::Job, case.in_job("metadata")), (Holder::Pod, case.in_job("spec.template.metadata"))];
    let mut findings = Vec::new();
    for (holder, metadata) in outer.chain(inner) {
        for field in ["labels", "annotations"] {
            let path = metadata.clone().key(field);
            for (key, value) in path.get(&case.object).as_object().into_iter().flatten() {
                let path = path.clone().key(key);
                findings.extend(match key.strip_prefix(names::PREFIX) {
                    None => misspelt_prefix(key, path),
                    Some(_) if field == "labels" && key == names::RUN_LABEL => run_label(case, holder, value, path),
                    Some(name) if field == "labels" || holder == Holder::Pod => stray_option(name, path),
                    Some(_) => None,
                });
            }
        }
    }
    findings
}

fn misspelt_prefix(key: &str, path: Path) -> Option<Finding> {
    let (domain, name) = key.split_once('/')?;
    spelling::meant(domain, &[names::PREFIX.trim_end_matches('/')]).or((domain == "jobwright").then_some(domain))?;
    let name = if name == "run" { name } else { options::meant(name)? };
    let (message, fix) = (format!("Jobwright does not read {}", quote(key)), format!("write {}{name}", names::PREFIX));
    Some(Finding::new(Level::Warning, "invalid-option", path, &message, &fix))
}

fn run_label(case: &Case, holder: Holder, value: &Value, path: Path) -> Option<Finding> {
    let own = case.job.metadata.labels.get(names::RUN_LABEL).map(String::as_str);
    let (cause, fix) = match holder {
        Holder::Job if matches!(own, Some("true" | "false")) => return None,
        Holder::Job => ("its value is neither \"true\" nor \"false\"", "write \"true\" or \"false\""),
        // Charts put one set of labels on everything.
        _ if own == value.as_str() => return None,
        _ => ("only a Job's or a namespace's counts", "move it to the metadata of the Job, or of the jobTemplate"),
    };
    let message = format!("the label {} has no effect, because {cause}", names::RUN_LABEL);
    Some(Finding::new(Level::Warning, NO_EFFECT, path, &message, fix))
}

fn stray_option(name: &str, path: Path) -> Option<Finding> {
    let name = options::meant(name)?;
    let message = format!("the option {}{name} has no effect here", names::PREFIX);
    Some(Finding::new(Level::Warning, NO_EFFECT, path, &message, "move it to the annotations of the Job or CronJob"))
}

#[cfg(test)]
mod tests {
    use jobwright_wit::names;
    use serde_json::json;

    use crate::lint::scene::{Scene, cronjob, job};

    #[test]
    fn an_option_is_no_label_and_no_annotation_of_the_pod() {
        let option = json!({"jobwright.dev/keep-logs": "5"});
        let pod = json!({"metadata": {"annotations": option}});
        Scene::of([job(json!({"metadata": {"labels": option}, "spec": {"template": pod}}))]).has(&[
            "Warning option-has-no-effect at metadata/labels/jobwright.dev/keep-logs",
            "Warning option-has-no-effect at spec/template/metadata/annotations/jobwright.dev/keep-logs",
        ]);
    }

    #[test]
    fn the_label_counts_only_on_the_job_and_with_one_of_its_two_values() {
        let labelled = |value| json!({"labels": {names::RUN_LABEL: value}});
        Scene::of([cronjob(json!({"metadata": labelled("true")}))])
            .has(&["Warning option-has-no-effect at metadata/labels/jobwright.dev/run"]);
        let everywhere = json!({"metadata": labelled("true"), "spec": {"jobTemplate": {"metadata": labelled("true")}}});
        Scene::of([cronjob(everywhere)]).has(&[]);
        Scene::of([job(json!({"metadata": labelled("yes")}))])
            .has(&["Warning option-has-no-effect at metadata/labels/jobwright.dev/run"]);
    }

    #[test]
    fn a_misspelt_prefix_is_told_from_another_projects() {
        let scene = |key: &str| Scene::of([job(json!({"metadata": {"annotations": {key: "dst-gap"}}}))]);
        for key in ["jobwright.io/jitter", "jobwrigth.dev/jitter", "jobwright/jitter"] {
            let found = scene(key).has(&[&format!("Warning invalid-option at metadata/annotations/{key}")]);
            assert_eq!(found[0].fix, "write jobwright.dev/jitter");
        }
        for key in ["example.dev/jitter", "lint.jobwright.dev/ignore", "history.jobwright.dev/runs", "jitter"] {
            scene(key).has(&[]);
        }
    }
}
