//! What is found, at which line, and what can be waived.

use anyhow::Result;

use crate::{CRONJOB, Folder, JOB, impossible_date};

fn findings(manifest: &str) -> Result<Vec<String>> {
    Folder::with(&[("f", manifest)])?.findings("f")
}

#[test]
fn each_fault_is_found_at_its_line() -> Result<()> {
    assert_eq!(findings(&[CRONJOB, JOB].join("---\n"))?, [""; 0]);
    let annotated = |annotation: &str| format!("annotations: {{jobwright.dev/{annotation}}}");
    for (place, written, expected) in [
        ("batch/v1", "batch/v1beta1", "f:1 error unknown-kind"),
        ("apiVersion: batch/v1", "", "f:2 error unknown-kind"),
        ("CronJob", "Cronjob", "f:2 error unknown-kind"),
        ("#metadata", &annotated("keep-log: '5'"), "f:5 warning invalid-option"),
        ("#metadata", &annotated("jitter: 5m"), "f:5 warning option-has-no-effect"),
        ("0 3 * * *", "0 3 31 2 *", "f:7 warning never-fires"),
        ("0 3 * * *", "0 3 * * 7", "f:7 error invalid-schedule"),
        ("0 3 * * *", "CRON_TZ=Nowhere 0 3 * * *", "f:7 error invalid-field"),
        ("#cronjob", "timeZone: Europe/Berln", "f:8 error unknown-time-zone"),
        ("#cronjob", "schedule: '@daily'", "f:8 warning repeated-key"),
        ("#cronjob", "concurrencyPolicy: Forbid", "f:8 note forbid-without-deadline"),
        ("#cronjob", "concurrencyPolicy: forbid", "f:8 error invalid-field"),
        ("#cronjob", "startingDeadlineSeconds: 5", "f:8 warning short-starting-deadline"),
        ("#job", "backofLimit: 1", "f:11 error unknown-field"),
        ("#job", "backoffLimit: many", "f:11 error invalid-field"),
        ("#job", "managedBy: jobwright.dev/controler", "f:11 error no-controller"),
        ("#pod", "activeDeadlineSeconds: 60", "f:15 warning deadline-on-pod"),
        ("#container", "- {name: sql-proxy, image: example.com/sql:1}", "f:19 warning sidecar-outlives-work"),
    ] {
        assert_eq!(findings(&CRONJOB.replacen(place, written, 1))?, [expected], "{written}");
    }
    let ours = JOB.replace("#job", "managedBy: jobwright.dev/controller");
    assert_eq!(findings(&ours.replace("#metadata", &annotated("plugins: blakout")))?, ["f:5 warning unknown-plugin"]);
    assert_eq!(findings(&[JOB, JOB].join("---\n"))?, ["f:16 warning repeated-name"]);
    let unseparated = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\n{JOB}");
    assert_eq!(findings(&unseparated)?, ["f:4 error invalid-field"]);
    Ok(())
}

#[test]
fn one_fault_hides_no_other() -> Result<()> {
    let manifest = impossible_date().replace("#cronjob", "suspended: true").replace("#job", "backoffLimit: -1");
    let expected =
        ["f:7 warning never-fires", "f:8 error unknown-field", "f:11 error invalid-field", "f:14 error invalid-field"];
    assert_eq!(findings(&manifest.replace("Never", "Always"))?, expected);
    Ok(())
}

#[test]
fn a_cycle_and_a_namespaces_label_are_seen_across_files() -> Result<()> {
    let after = |manifest: &str, other: &str| {
        manifest.replace("#metadata", &format!("namespace: shop\n  annotations: {{jobwright.dev/after: {other}}}"))
    };
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {jobwright.dev/run: 'true'}}}";
    let files = [("a", after(CRONJOB, "job/migrate")), ("b", after(JOB, "cronjob/backup")), ("n", namespace.into())];
    let folder = Folder::with(&files)?;
    let cycle = ["a:6 error predecessor-cycle", "b:6 error predecessor-cycle"];
    assert_eq!(folder.findings("a b n")?, cycle);
    assert_eq!(folder.findings("a b --mode replace")?, cycle);
    assert_eq!(folder.findings("a n")?, ["a:6 note predecessor-missing"]);
    assert_eq!(folder.findings("a")?, ["a:6 warning option-has-no-effect"]);
    Ok(())
}

#[test]
fn a_manifest_with_no_namespace_goes_to_the_only_one_that_is_named() -> Result<()> {
    let namespace = |name: &str| {
        format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}, labels: {{jobwright.dev/run: 'true'}}}}}}"
        )
    };
    let job = JOB.replace("#metadata", "annotations: {jobwright.dev/pending-timeout: 1m}");
    let folder = Folder::with(&[("job", job), ("shop", namespace("shop")), ("bank", namespace("bank"))])?;
    assert_eq!(folder.findings("job shop")?, [""; 0]);
    assert_eq!(folder.findings("job shop bank")?, ["job:5 warning option-has-no-effect"]);
    Ok(())
}

#[test]
fn a_ttl_is_a_warning_beside_a_gitops_tools_own_objects() -> Result<()> {
    let flux = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}";
    let plain = "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}";
    let job = JOB.replace("#job", "ttlSecondsAfterFinished: 60");
    let folder = Folder::with(&[("job", job.as_str()), ("flux", flux), ("plain", plain)])?;
    assert_eq!(folder.findings("job plain")?, ["job:7 note ttl-reruns-job"]);
    assert_eq!(folder.findings("job flux")?, ["job:7 warning ttl-reruns-job"]);
    Ok(())
}

#[test]
fn an_annotation_waives_the_codes_that_it_lists_for_its_own_object() -> Result<()> {
    let faulty = impossible_date().replace("#job", "novelField: 1");
    let waiving =
        |codes| faulty.replace("#metadata", &format!("annotations: {{lint.jobwright.dev/ignore: '{codes}'}}"));
    let folder =
        Folder::with(&[("both", waiving("never-fires, unknown-field")), ("one", waiving("never,unknown-field"))])?;
    assert_eq!(folder.run("lint both")?, (0, "Checked 1 Job or CronJob: no findings, 2 waived.\n".into(), "".into()));
    assert_eq!(folder.findings("both one")?, ["one:5 warning invalid-waiver", "one:7 warning never-fires"]);
    Ok(())
}

#[test]
fn a_scenario_is_checked_in_its_own_mode_at_the_lines_of_its_short_manifests() -> Result<()> {
    let scenario = "scenario: 1\ncronJobs:\n  tick:\n    schedule: 0 0 30 2 *\n    options:\n      jitter: 1m\n";
    let folder = Folder::with(&[("f", scenario)])?;
    assert_eq!(folder.findings("f")?, ["f:4 warning never-fires"]);
    assert_eq!(folder.findings("f --mode opt-in")?, ["f:4 warning never-fires", "f:6 warning option-has-no-effect"]);
    Ok(())
}

#[test]
fn each_of_five_thousand_manifests_gets_its_finding() -> Result<()> {
    let manifests = (0..5_000).map(|number| impossible_date().replace("name: backup", &format!("name: b{number}")));
    let found = findings(&Vec::from_iter(manifests).join("---\n"))?;
    assert_eq!((found.len(), found[4_999].as_str()), (5_000, "f:99987 warning never-fires"));
    Ok(())
}
