//! What needs no cluster: saved objects, schedules, and how the output behaves.

use std::{fs, os::unix::fs::symlink, process::Command};

use anyhow::{Result, ensure};
use insta::assert_snapshot;
use jobwright_tests::{process::Scratch, programs};
use serde_json::Value;

use crate::rig::{Ran, dump, jobwright};

fn explain(file: &str, arguments: &[&str]) -> Result<Ran> {
    Ran::of(jobwright(&["explain"])?.args(arguments).arg("-f").arg(dump(file)).env("COLUMNS", "110").output()?)
}

const PAGED: [&str; 2] = ["--saved-at", "2025-03-01T04:24:00Z"];

#[test]
fn the_stuck_backup_that_had_failed_says_so() -> Result<()> {
    assert_snapshot!(
        explain("stuck-backup-failed.yaml", &["job/backup-29013300", PAGED[0], PAGED[1]])?.expect(1, &[])?.out
    );
    Ok(())
}

#[test]
fn the_stuck_backup_whose_pod_will_not_die_names_the_pod_and_the_lost_runs() -> Result<()> {
    let told =
        |target| anyhow::Ok(explain("stuck-backup-blocked.yaml", &[target, PAGED[0], PAGED[1]])?.expect(1, &[])?.out);
    assert_snapshot!("blocked_cronjob", told("cj/backup")?);
    assert_snapshot!("blocking_job", told("job/backup-29013300")?);
    Ok(())
}

#[test]
fn one_slot_can_be_asked_about() -> Result<()> {
    let told = |at| explain("stuck-backup-blocked.yaml", &["cj/backup", "--at", at, PAGED[0], PAGED[1]]);
    told("03:10")?
        .expect(1, &["CronJob backup's run of 03:10 UTC was lost because Job backup-29013300 was still active."])?;
    told("02:55")?.expect(0, &["CronJob backup's run of 02:55 UTC succeeded after 41s."])?;
    told("soon")?.expect(2, &["cannot read the time \"soon\"", "help: write 03:00"]).map(drop)
}

#[test]
fn the_stale_counter_is_recounted() -> Result<()> {
    assert_snapshot!(explain("stale-counter.yaml", &["job/train", PAGED[0], PAGED[1]])?.expect(1, &[])?.out);
    Ok(())
}

#[test]
fn the_vanished_pod_is_told_from_its_record() -> Result<()> {
    assert_snapshot!(explain("vanished-pod.yaml", &["job/migrate", PAGED[0], PAGED[1]])?.expect(1, &[])?.out);
    Ok(())
}

#[test]
fn several_files_make_one_list_of_what_needs_attention() -> Result<()> {
    let others = ["stale-counter.yaml", "vanished-pod.yaml"].map(|file| format!("-f={}", dump(file).display()));
    assert_snapshot!(
        explain("stuck-backup-blocked.yaml", &[&others[0], &others[1], PAGED[0], PAGED[1]])?.expect(1, &[])?.out
    );
    Ok(())
}

#[test]
fn json_has_a_version_and_a_file_is_read_as_of_its_latest_time() -> Result<()> {
    let report: Value = serde_json::from_str(&explain("vanished-pod.yaml", &["job", "migrate", "-o", "json"])?.out)?;
    assert_eq!((&report["version"], &report["state"]), (&1.into(), &"failed".into()));
    assert_eq!(report["findings"][1]["code"], "pod-gone-with-node");
    assert_eq!(report["now"]["time"], "2025-03-01T02:31:40Z");
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn commands_work_with_two_gigabytes_of_address_space() -> Result<()> {
    let (saved, example) =
        (dump("vanished-pod.yaml"), programs::checkout().join("examples/stuck-backup-undying-pod.yaml"));
    let (saved, example) = (saved.display().to_string(), example.display().to_string());
    let core = programs::checkout().join("host/core.wasm.gz").display().to_string();
    for (arguments, code) in [
        (&["schedule", "@daily", "--from=2025-01-01T00:00:00Z"][..], 0),
        (&["explain", "-f", &saved], 1),
        (&["simulate", &example], 0),
        (&["simulate", &example, "--core", &core], 0),
    ] {
        let mut free = jobwright(arguments)?;
        let mut limited = Command::new("sh");
        limited.args(["-c", r#"ulimit -v 2000000 && exec "$@""#, "sh"]).arg(free.get_program()).args(arguments);
        let [free, limited] =
            [&mut free, &mut limited].map(|it| Ran::of(it.env("COLUMNS", "110").env("NO_COLOR", "1").output()?));
        assert_eq!(limited?.expect(code, &[])?.out, free?.expect(code, &[])?.out);
    }
    Ok(())
}

#[test]
fn colour_is_only_ever_our_own() -> Result<()> {
    let scratch = Scratch::new()?;
    let hostile =
        fs::read_to_string(dump("vanished-pod.yaml"))?.replace("relation", r"\u001b]0;title\u0007\u009b2J\u202e");
    let file = scratch.write("hostile.yaml", hostile)?;
    let told = |format, setting: Option<&str>| {
        let mut command = jobwright(&["explain", "job/migrate", "-o", format, "-f"])?;
        command.arg(&file).envs(setting.into_iter().flat_map(|names| names.split(' ')).map(|name| (name, "1")));
        anyhow::Ok(Ran::of(command.output()?)?.expect(1, &["title"])?.out)
    };
    let coloured = told("text", Some("CLICOLOR_FORCE"))?;
    ensure!(coloured.contains("\x1b[1m") && !coloured.contains("\x1b]"), "{coloured:?}");
    for plain in
        [told("text", None)?, told("text", Some("CLICOLOR_FORCE NO_COLOR"))?, told("json", None)?, told("yaml", None)?]
    {
        ensure!(!plain.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{plain:?}");
    }
    Ok(())
}

#[test]
fn a_file_that_is_no_dump_is_refused_with_the_way_out() -> Result<()> {
    let scratch = Scratch::new()?;
    for (contents, phrases) in [
        ("", ["there is no Job or CronJob", "kubectl get"]),
        ("NAME  COMPLETIONS\nwork  0/1\n", ["input.yaml", "kubectl get"]),
        ("kind: Job\nmetadata: {name: work}\n", ["only manifests", "jobwright simulate"]),
        (
            "kind: Job\nmetadata: {creationTimestamp: 2025-01-01T00:00:00Z}\nspec: {completions: one}\n",
            ["cannot be read", "input.yaml:3: spec.completions: must be a whole number, not \"one\""],
        ),
        ("kind: Job\nmetadata: [\n", ["input.yaml:", "help:"]),
    ] {
        let file = scratch.write("input.yaml", contents)?;
        Ran::of(jobwright(&["explain", "-f"])?.arg(file).output()?)?.expect(2, &phrases)?;
    }
    explain("absent.yaml", &[])?.expect(2, &["cannot read", "absent.yaml"]).map(drop)
}

#[test]
fn a_wrong_type_is_told_with_its_line_and_only_where_it_matters() -> Result<()> {
    let scratch = Scratch::new()?;
    let job = |name: &str, rest: &str| {
        format!(
            "kind: Job\nmetadata: {{name: {name}, namespace: shop, creationTimestamp: 2025-01-01T00:00:00Z}}\n{rest}\n"
        )
    };
    let unread = job("fine", "spec: {suspend: true, novel: 1, template: {spec: {hostname: 7}}}");
    let file = scratch.write("saved.yaml", [unread, job("odd", "status:\n  failed: '2'")].join("---\n"))?;
    let ran = |target: &[&str]| Ran::of(jobwright(&["explain", "-f"])?.arg(&file).args(target).output()?);
    let cause = "saved.yaml:8: status.failed: must be a whole number";
    ran(&["job/odd"])?.expect(2, &[cause, "remove the quotes"])?;
    ran(&["job/fine"])?.expect(0, &[])?;
    let survey = ran(&["-o", "json"])?.expect(0, &[cause])?.out;
    ensure!(!survey.contains("hostname"), "{survey}");
    Ok(())
}

#[test]
fn a_schedule_is_put_in_words_with_its_surprises() -> Result<()> {
    let schedule = |arguments: &[&str]| {
        Ran::of(jobwright(&["schedule", "--from=2025-03-27T12:00:00Z"])?.args(arguments).output()?)
    };
    assert_snapshot!(schedule(&["30 2 * * *", "--time-zone", "Europe/Berlin"])?.expect(0, &[])?.out);
    schedule(&["0 18 1-7 * TUE"])?.expect(0, &["when either matches", "UTC is assumed"])?;
    schedule(&["*/90 * * * *"])?.expect(0, &["selects only minute 0"])?;
    schedule(&["0 0 31 2 *", "-o", "json"])?.expect(0, &["\"never-fires\""])?;
    schedule(&["0 3 * * 7"])?.expect(2, &["day of week", "help:"])?;
    schedule(&["0", "3", "README.md"])?.expect(2, &["put quotes around it"]).map(drop)
}

#[test]
fn it_works_as_a_kubectl_plugin() -> Result<()> {
    let scratch = Scratch::new()?;
    symlink(jobwright(&[])?.get_program(), scratch.path().join("kubectl-jobwright"))?;
    let kubectl = |arguments: &[&str]| {
        let mut command = Command::new(std::path::absolute(programs::kubernetes("kubectl")?)?);
        command.arg("jobwright").args(arguments).env("PATH", scratch.path()).env("KUBECONFIG", "/dev/null");
        Ran::of(command.current_dir(dump("")).output()?)
    };
    kubectl(&["explain", "--help"])?.expect(0, &["Usage: kubectl jobwright explain"])?;
    kubectl(&["explain", "job", "migrate", "-n", "shop", "-f", "vanished-pod.yaml"])?
        .expect(1, &["Job migrate failed"])
        .map(drop)
}
