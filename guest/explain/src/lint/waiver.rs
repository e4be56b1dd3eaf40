//! `invalid-waiver`: a waiver that waives nothing, because it is misspelt or in the wrong place.

use jobwright_rules::text::quote;
use jobwright_wit::lint::{CODES, Level, WAIVER, is_code, waived};

use super::case::Case;
use super::finding::{Finding, Path};
use super::spelling;

pub fn check(case: &Case) -> Vec<Finding> {
    let annotations = Path::to("metadata.annotations");
    let own = case.metadata().annotation(WAIVER);
    let unknown = waived(own.unwrap_or_default()).filter(|word| !is_code(word));
    let mut findings: Vec<_> = unknown.map(|word| unknown_code(word, annotations.clone().key(WAIVER))).collect();

    let template = case.cronjob.iter().map(|_| case.in_job("metadata.annotations"));
    let others = [Path::to("metadata.labels"), case.in_job("spec.template.metadata.annotations")];
    for path in [annotations].into_iter().chain(template).chain(others) {
        for (key, value) in path.get(&case.object).as_object().into_iter().flatten() {
            let (message, fix) = match key.as_str() {
                // Charts put one set of annotations on everything.
                WAIVER if value.as_str() == own => continue,
                WAIVER => ("this waiver has no effect here".into(), "move it to the object's own annotations".into()),
                _ if is_misspelt(key) => (format!("lint does not read {}", quote(key)), format!("write {WAIVER}")),
                _ => continue,
            };
            findings.push(warning(path.clone().key(key), &message, &fix));
        }
    }
    findings
}

fn unknown_code(word: &str, path: Path) -> Finding {
    let fix = match spelling::meant(word, &CODES) {
        Some(meant) => format!("write {meant}"),
        None => "remove it, or write the code that a finding shows in brackets".into(),
    };
    warning(path, &format!("no finding has the code {:?}, so it waives nothing", quote(word)), &fix)
}

/// A key with the prefix of the options is reported as an unknown option.
fn is_misspelt(key: &str) -> bool {
    let is_alike = key.starts_with("lint.jobwright.") || spelling::meant(key, &[WAIVER]).is_some();
    is_alike && !key.starts_with(jobwright_wit::names::PREFIX)
}

fn warning(path: Path, message: &str, fix: &str) -> Finding {
    Finding::new(Level::Warning, "invalid-waiver", path, message, fix)
}

#[cfg(test)]
mod tests {
    use jobwright_wit::lint::WAIVER;
    use serde_json::json;

    use crate::lint::scene::{Scene, cronjob, job};

    fn annotated(key: &str, value: &str) -> Scene {
        Scene::of([job(json!({"metadata": {"annotations": {key: value}}}))])
    }

    #[test]
    fn a_code_must_exist_though_nothing_need_draw_it() {
        annotated(WAIVER, "dst-gap,\r\n unknown-field plugin/house/owner,").has(&[]);
        let expected = format!("Warning invalid-waiver at metadata/annotations/{WAIVER}");
        let found = annotated(WAIVER, "ttl-rerun-job, dst-gap, all").has(&[&expected, &expected]);
        assert_eq!(found[0].fix, "write ttl-reruns-job");
        assert!(found[1].message.contains("\"all\"") && found[1].fix.starts_with("remove it"), "{found:?}");
    }

    #[test]
    fn a_misspelt_key_is_told_from_another_projects() {
        for key in ["lint.jobwright.dev/ingore", "lint.jobwright.dev/disable", "lint.jobwrigth.io/ignore"] {
            let expected = format!("Warning invalid-waiver at metadata/annotations/{key}");
            assert_eq!(annotated(key, "dst-gap").has(&[&expected])[0].fix, format!("write {WAIVER}"));
        }
        annotated("lint.example.com/ignore", "all").has(&[]);
        annotated("jobwright.dev/ignore", "dst-gap")
            .has(&["Warning invalid-option at metadata/annotations/jobwright.dev/ignore"]);
    }

    #[test]
    fn it_counts_only_among_the_objects_own_annotations() {
        let metadata = json!({"annotations": {WAIVER: "dst-gap"}});
        let spec = json!({"jobTemplate": {"metadata": metadata}});
        Scene::of([cronjob(json!({"spec": spec}))])
            .has(&[&format!("Warning invalid-waiver at spec/jobTemplate/metadata/annotations/{WAIVER}")]);
        Scene::of([cronjob(json!({"metadata": metadata, "spec": spec}))]).has(&[]);
        Scene::of([job(json!({"metadata": {"labels": {WAIVER: "dst-gap"}}}))])
            .has(&[&format!("Warning invalid-waiver at metadata/labels/{WAIVER}")]);
    }
}
