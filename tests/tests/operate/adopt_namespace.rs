//! The commands' side of adoption by label.

use anyhow::{Context, Result};
use jobwright_tests::{api::Api, control_plane::ControlPlane};
use jobwright_wit::names;
use serde_json::{Value, json};

use crate::{
    adopt::{User, lead},
    gitops::PLUGIN,
    installed::Installed,
    rig::{READY, assert_says, expect, shared},
    terminal::Terminal,
    workload::{cronjob, plain_cronjob},
};

const LONG_LEASE: &str = "--leader-elect-lease-duration=5m";

async fn label_of(api: &Api) -> Result<Value> {
    let namespace = api.get("namespaces", api.namespace()).await?.context("the namespace has gone")?;
    Ok(namespace["metadata"]["labels"][names::RUN_LABEL].clone())
}

async fn set_label(api: &Api, key: &str, value: impl Into<Value>) -> Result<()> {
    api.patch("namespaces", api.namespace(), &json!({"metadata": {"labels": {key: value.into()}}})).await.map(drop)
}

fn with_template_label(name: &str, value: &str) -> Value {
    let mut cronjob = plain_cronjob(name);
    cronjob["spec"]["jobTemplate"]["metadata"] = json!({"labels": {names::RUN_LABEL: value}});
    cronjob
}

#[test]
fn a_namespace_gets_the_label_only_where_a_webhook_acts_on_it() -> Result<()> {
    shared(async |plane| {
        let (api, outside) = (plane.namespace("labelled").await?, plane.namespace("unlabelled").await?);
        let (name, admin) = (api.namespace(), User::admin(plane, &api)?);
        let adopt = format!("adopt ns/{name}");
        assert_says(&admin.run(&adopt, 2)?, &["would adopt no Job", "there is no Lease"]);
        let without_webhook = lead(plane, &api, "opt-in").await?;
        assert_says(&admin.run(&adopt, 2)?, &["no webhook of Jobwright's covers it", "webhook.enabled"]);
        assert_says(&admin.run(&format!("{adopt} --dry-run -o yaml"), 0)?, &["no webhook", "kind: Namespace"]);
        drop(without_webhook);

        let installed = Installed::new(plane, Some(&api)).await?;
        let mut replica = installed.start_replica(&[LONG_LEASE]).await?;
        replica.wait_for_output(READY).await?;
        let home = format!("--controller-namespace {}", installed.home.namespace());
        let adopt = format!("adopt {home} ns/{name}");
        let preview = admin.until_it_says(&format!("{adopt} --dry-run"), |text| !text.contains("warning")).await?;
        assert_says(&preview, &["metadata.labels.jobwright.dev/run: \"true\""]);
        assert_says(&admin.run(&format!("{adopt} ns/{}", outside.namespace()), 2)?, &["would adopt no Job"]);
        assert_says(&admin.run(&format!("{adopt} --scheduler"), 2)?, &["is for CronJobs"]);
        assert_eq!([label_of(&api).await?, label_of(&outside).await?], [Value::Null, Value::Null]);

        set_label(&api, "team", name).await?;
        assert_eq!(
            admin.until(&format!("adopt ns -l team={name} {home}")).await?,
            format!("namespace/{name} adopted\n")
        );
        assert_eq!(label_of(&api).await?, "true");
        assert!(api.list("jobs").await?.is_empty());
        assert_eq!(admin.run(&format!("release namespace {name}"), 0)?, format!("namespace/{name} released\n"));
        assert_eq!(label_of(&api).await?, Value::Null);

        // Its Lease lasts, and its webhook does not.
        drop(replica);
        assert_says(&admin.run(&adopt, 2)?, &["no webhook adopted a Job"]);

        // Someone who may label the namespace, and can check nothing.
        api.create(&plain_cronjob("backup")).await?;
        let rule = json!({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "patch"]});
        let owner = User::with_rules(plane, &api, "owner", vec![rule]).await?;
        assert_says(&owner.run(&adopt, 0)?, &["cannot try whether the webhook adopts", "adopted"]);
        set_label(&api, names::RUN_LABEL, Value::Null).await?;
        installed.uninstall()
    })
}

#[test]
fn release_and_drain_undo_the_labels_and_keep_a_pause() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("unlabel").await?;
        let (name, admin, terminal) = (api.namespace(), User::admin(plane, &api)?, Terminal::new(plane)?);
        terminal
            .run(&format!("kubectl label ns {name} jobwright.dev/run=true --field-manager=kustomize-controller"))?;
        let mut paused = plain_cronjob("paused");
        paused["metadata"]["annotations"] = json!({names::PAUSED: "true"});
        for cronjob in [plain_cronjob("leaves"), with_template_label("own", "true"), paused] {
            api.create(&cronjob).await?;
        }
        admin.run("release leaves", 0)?;

        assert_says(&admin.run(&format!("release ns/{name}"), 2)?, &["would run again: paused"]);
        assert_says(&admin.run("drain", 2)?, &["Flux manages metadata.labels.jobwright.dev/run of Namespace"]);
        assert_eq!(label_of(&api).await?, "true");
        assert_says(&admin.run("drain --force", 0)?, &["remove the label", "/paused: hand it back", "Drained."]);
        assert_eq!(label_of(&api).await?, Value::Null);

        let summary = |it: &Value| {
            let label = &it["spec"]["jobTemplate"]["metadata"]["labels"][names::RUN_LABEL];
            json!([it["metadata"]["name"], label, it["spec"]["suspend"]])
        };
        let summaries: Value = api.list("cronjobs").await?.iter().map(summary).collect();
        assert_eq!(summaries, json!([["leaves", "false", false], ["own", null, false], ["paused", null, true]]));
        Ok(())
    })
}

#[test]
fn a_plugin_applies_to_the_selected_cronjobs_whose_runs_jobwright_decides() -> Result<()> {
    shared(async |plane| {
        let (api, terminal) = (plane.namespace("reach").await?, Terminal::new(plane)?);
        let installed = Installed::new(plane, Some(&api)).await?;
        let (home, _replica) = (&installed.home, installed.start_replica(&[LONG_LEASE]).await?);
        home.wait_for("configmaps", "jobwright-core-status", |_| true).await?;
        let plugin = |line: &str| {
            expect(
                0,
                terminal.command(&format!("jobwright plugin {line}"))?.env("JOBWRIGHT_NAMESPACE", home.namespace()),
            )
        };
        let load = format!("load {PLUGIN} --name retry -l tier=batch");
        assert_says(&plugin(&load)?, &["applies to  0 CronJobs", "warning: retry applies to no CronJob: its binding"]);

        let create = async |mut cronjob: Value| {
            cronjob["metadata"]["labels"] = json!({"tier": "batch"});
            api.create(&cronjob).await
        };
        for cronjob in [plain_cronjob("plain"), with_template_label("in", "true"), with_template_label("out", "false")]
        {
            create(cronjob).await?;
        }
        assert_says(&plugin("list")?, &["applies to  1 CronJob, of 3 that it selects"]);

        set_label(&api, names::RUN_LABEL, "true").await?;
        create(cronjob("handed-over", "0 0 1 1 *")).await?;
        let mut names_it = cronjob("names-it", "0 0 1 1 *");
        names_it["metadata"]["annotations"][names::PLUGINS] = "retry".into();
        for cronjob in [names_it, cronjob("unselected", "0 0 1 1 *")] {
            api.create(&cronjob).await?;
        }
        let report: Value = serde_json::from_str(&plugin("list -o json")?)?;
        assert_eq!(report["plugins"]["retry"]["cronJobs"], json!({"selected": 5, "appliesTo": 4}));

        warns_that_the_plugin_lapses(plane, &api, home.namespace()).await?;

        // With no webhook, neither label counts.
        api.delete("mutatingwebhookconfigurations", &installed.configuration).await?;
        let said = plugin("set retry Evicted=ignore --no-wait")?;
        assert_eq!(said, "Asked for plugin retry\n  applies to  2 CronJobs, of 5 that it selects\n");
        for name in ["handed-over", "names-it"] {
            api.delete("cronjobs", name).await?;
        }
        assert_says(&plugin("list")?, &["0 CronJobs, of 3 that it selects", "neither schedules"]);
        set_label(&api, names::RUN_LABEL, Value::Null).await?;
        installed.uninstall()
    })
}

/// Among the CronJobs of the test above, which it leaves as they are.
async fn warns_that_the_plugin_lapses(plane: &ControlPlane, api: &Api, home: &str) -> Result<()> {
    let (name, admin) = (api.namespace(), User::admin(plane, api)?);
    let preview = |user: &User, line: &str| user.run(&format!("{line} --dry-run --controller-namespace {home}"), 0);
    for (line, losers) in [
        ("release plain out handed-over", &["plain"][..]),
        ("release handed-over names-it unselected --scheduler", &["handed-over", "names-it"]),
        (&format!("release ns/{name}"), &["plain"]),
        ("drain", &["handed-over", "in", "names-it", "plain"]),
    ] {
        let losers: Vec<_> = losers.iter().map(|loser| format!("{name}/{loser}")).collect();
        let warning = format!("the plugin retry no longer applies to {}\n", losers.join(", "));
        assert_says(&preview(&admin, line)?, &[&warning]);
    }

    // Someone who may not read the bindings hears only of a plugin that the CronJob names.
    api.create(&plain_cronjob("backup")).await?;
    let rule = json!({"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list"]});
    let tenant = User::with_rules(plane, api, "tenant", vec![rule]).await?;
    let said = preview(&tenant, "release handed-over names-it --scheduler")?;
    assert_says(&said, &[&format!("the plugin retry no longer applies to {name}/names-it\n")]);
    assert!(!said.contains("cannot tell"), "{said}");
    api.delete("cronjobs", "backup").await.map(drop)
}

#[test]
fn release_and_drain_warn_of_a_lost_order_limit_or_timeout() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("order").await?;
        let (name, admin) = (api.namespace(), User::admin(plane, &api)?);
        set_label(&api, names::RUN_LABEL, "true").await?;
        let mut report = plain_cronjob("report");
        report["metadata"]["annotations"] = json!({"jobwright.dev/after": "cronjob/extract", names::GROUP: "db"});
        report["spec"]["jobTemplate"]["metadata"] =
            json!({"annotations": {"jobwright.dev/pending-timeout": "5m", "jobwright.dev/jitter": "5m"}});
        api.create(&report).await?;
        // Stock runs its Jobs, so it has no order to lose.
        let mut stocks = with_template_label("stocks", "false");
        stocks["metadata"]["annotations"] =
            json!({"jobwright.dev/after": "cronjob/extract", names::SCHEDULER: "jobwright"});
        stocks["spec"]["suspend"] = true.into();
        api.create(&stocks).await?;
        for line in [&format!("release ns/{name} --dry-run"), "drain"] {
            let said = admin.run(line, 0)?;
            for option in ["after", "group", "pending-timeout"] {
                assert_says(&said, &[&format!("the option {option} no longer applies to {name}/report\n")]);
            }
            assert!(!said.contains("jitter"), "it has no effect in a template: {said}");
        }
        Ok(())
    })
}

#[test]
fn release_and_drain_name_up_to_ten_cronjobs_that_lose_an_option() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("lapse").await?;
        let (name, admin) = (api.namespace(), User::admin(plane, &api)?);
        set_label(&api, names::RUN_LABEL, "true").await?;
        let delayed = ('a'..='k').map(|letter| plain_cronjob(&letter.to_string()));
        for mut cronjob in delayed.chain([with_template_label("stocks", "false")]) {
            cronjob["metadata"]["annotations"] = json!({"jobwright.dev/jitter": "10m"});
            api.create(&cronjob).await?;
        }
        let warning = format!("warning: under stock, the option jitter no longer applies to {name}/a, ");
        for line in ["drain --dry-run", &format!("release ns/{name} --dry-run")] {
            assert_says(&admin.run(line, 0)?, &[&warning, &format!("{name}/j and 1 more\n")]);
        }
        assert_says(&admin.run("release k stocks", 0)?, &[&format!("jitter no longer applies to {name}/k\n")]);
        assert_says(&admin.run("drain", 0)?, &[&warning, &format!("{name}/j\n")]);
        assert!(!admin.run("drain", 0)?.contains("warning"));
        Ok(())
    })
}
