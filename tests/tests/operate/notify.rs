//! Notifications, from a real controller to a receiver on loopback.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read,
};

use anyhow::{Context, Result};
use clap::{Args, FromArgMatches};
use flate2::read::GzDecoder;
use jobwright_cluster::Connection;
use jobwright_notify::{Flags, Notifier, Survey, Trouble};
use jobwright_tests::{
    api::{Api, meta},
    control_plane::ControlPlane,
    credentials::JOBWRIGHT,
    process::Process,
    programs,
    receiver::{Answer, OK, Receiver, TOKEN},
    wait::eventually,
};
use jobwright_wit::report::{Item, Kind, State, Subject};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};

use crate::{
    rig::{self, READY, assert_says, expect, fetch, jobwright, shared},
    workload::{self, plain_cronjob, plain_job},
};

/// What a container left as its termination message.
const LOG_TAIL: &str = "FATAL: login with swordfish failed";

fn observer(plane: &ControlPlane, api: &Api, receiver: &Receiver, election: &str) -> Result<Process> {
    let mut command = jobwright("run", &plane.kubeconfig(JOBWRIGHT)?, api)?;
    command.args(["--mode=observe", "--survey-interval=1s", "--log-level=debug", election]);
    plane.spawn(command.args(receiver.flags()))
}

/// Plays the stock controller and the kubelet: creates a Job, and ends it.
async fn finish(api: &Api, job: &Value, has_succeeded: bool) -> Result<()> {
    let job = api.create(job).await?;
    let (name, template) = (meta(&job, "name"), &job["spec"]["template"]);
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    let conditions = |kinds: [&str; 2], reason| {
        kinds.map(|kind| json!({"type": kind, "status": "True", "reason": reason, "lastTransitionTime": now}))
    };
    let status = if has_succeeded {
        let conditions = conditions(["SuccessCriteriaMet", "Complete"], "CompletionsReached");
        json!({"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions})
    } else {
        let metadata = json!({"name": name, "labels": template["metadata"]["labels"], "ownerReferences": owner(&job)});
        api.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]})).await?;
        let end = json!({"exitCode": 3, "reason": "Error", "message": LOG_TAIL, "startedAt": now, "finishedAt": now});
        let main = json!({
            "name": "main", "image": "work", "imageID": "", "ready": false, "restartCount": 0,
            "state": {"terminated": end},
        });
        let status = json!({"status": {"phase": "Failed", "containerStatuses": [main]}});
        api.patch("pods", &format!("{name}/status"), &status).await?;
        let conditions = conditions(["FailureTarget", "Failed"], "BackoffLimitExceeded");
        json!({"startTime": now, "failed": 1, "conditions": conditions})
    };
    api.patch("jobs", &format!("{name}/status"), &json!({"status": status})).await.map(drop)
}

fn owner(object: &Value) -> Value {
    let (kind, name, uid) = (&object["kind"], meta(object, "name"), meta(object, "uid"));
    json!([{"apiVersion": "batch/v1", "kind": kind, "name": name, "uid": uid, "controller": true}])
}

fn job_of_team(name: &str, team: &str) -> Value {
    let mut job = plain_job(name);
    job["metadata"]["labels"] = json!({"team": team});
    job
}

async fn outbox(api: &Api, route: &str) -> Result<Value> {
    let Some(stored) = api.get("configmaps", &format!("jobwright-outbox-{route}")).await? else { return Ok(json!({})) };
    let stored = serde_json::from_value::<ConfigMap>(stored)?.binary_data.unwrap_or_default();
    let mut json = String::new();
    GzDecoder::new(&stored.get("outbox.json.gz").context("no outbox")?.0[..]).read_to_string(&mut json)?;
    Ok(serde_json::from_str(&json)?)
}

async fn wait_for_stored(api: &Api, route: &str, count: usize) -> Result<()> {
    eventually(&format!("{count} messages in the outbox of {route}"), async || {
        let stored = outbox(api, route).await?["queues"][api.namespace()].as_array().map_or(0, Vec::len);
        Ok((stored == count).then_some(()))
    })
    .await
}

fn summary(messages: &[Value]) -> Value {
    messages.iter().map(|it| json!([it["subject"]["name"], it["event"], it["ending"]])).collect()
}

#[test]
fn no_message_is_lost_to_a_failover_or_waits_for_a_dead_receiver() -> Result<()> {
    shared(async |plane| {
        let receiver = Receiver::start(
            "[{name: dead, format: json}, {name: busy, format: json}, {name: chat, format: slack}, \
              {name: data, format: json, selector: team=data}]",
        )?;
        receiver.answer("dead", Answer::Never);
        receiver.answer("busy", Answer::With("429 Too Many Requests\r\nRetry-After: 3600"));
        receiver.answer("data", Answer::With("503 Service Unavailable"));
        let (api, lease) = (plane.namespace("notify").await?, "--leader-elect-lease-duration=6s");
        let mut leader = observer(plane, &api, &receiver, lease)?;
        leader.wait_for_output(READY).await?;
        let standby = observer(plane, &api, &receiver, lease)?;

        // One problem comes and goes while only the chat can be reached.
        finish(&api, &job_of_team("early", "data"), false).await?;
        let chat = receiver.wait_for("chat", 1).await?;
        let command = format!("jobwright explain job/early -n {}", api.namespace());
        assert_says(chat[0]["text"].as_str().unwrap_or_default(), &["Problem: ", "failed", "3", &command]);
        api.delete_with("jobs", "early", &json!({"propagationPolicy": "Background"})).await?;
        wait_for_stored(&api, "data", 2).await?;
        receiver.wait_for("chat", 2).await?;
        wait_for_stored(&api, "chat", 0).await?;
        leader.wait_for_output("3600").await?;
        assert_eq!(receiver.posts("busy").len(), 1);
        let mut shown = leader.output() + &fetch(&leader, "/metrics")?.1;
        assert_says(&shown, &["jobwright_notifications_total{route=\"chat\",outcome=\"delivered\"} 2"]);

        // Two more begin while nobody leads.
        drop(leader);
        finish(&api, &job_of_team("other", "web"), false).await?;
        finish(&api, &job_of_team("late", "data"), false).await?;
        receiver.answer("data", OK);
        let data = receiver.wait_for("data", 3).await?;
        let expected = json!([["early", "began", null], ["early", "ended", "deleted"], ["late", "began", null]]);
        assert_eq!(summary(&data), expected);
        assert!(data[0]["problem"] == data[1]["problem"] && data[1]["problem"] != data[2]["problem"]);
        receiver.wait_for("chat", 4).await?;
        wait_for_stored(&api, "dead", 4).await?;
        assert_eq!(receiver.posts("chat").len(), 4);

        shown += &(standby.output() + &fetch(&standby, "/metrics")?.1 + &outbox(&api, "dead").await?.to_string());
        for address in [TOKEN, &format!("127.0.0.1:{}", receiver.port)] {
            assert!(!shown.contains(address), "{shown}");
        }
        let posts = json!([receiver.posts("chat"), data]).to_string();
        assert!(!posts.contains("swordfish"), "{posts}");
        Ok(())
    })
}

#[test]
fn a_cronjob_that_recovers_while_the_controller_is_down_is_resolved() -> Result<()> {
    shared(async |plane| {
        let (api, receiver) = (plane.namespace("recovery").await?, Receiver::start("[{name: all, format: json}]")?);
        let cronjob = api.create(&plain_cronjob("backup")).await?;
        let run = |name| {
            let mut job = plain_job(name);
            job["metadata"]["ownerReferences"] = owner(&cronjob);
            job
        };
        let controller = observer(plane, &api, &receiver, "--leader-elect=false")?;
        finish(&api, &run("backup-a"), false).await?;
        receiver.wait_for("all", 1).await?;
        drop(controller);

        finish(&api, &run("backup-b"), true).await?;
        let _controller = observer(plane, &api, &receiver, "--leader-elect=false")?;
        let messages = receiver.wait_for("all", 2).await?;
        assert_eq!(summary(&messages), json!([["backup", "began", null], ["backup", "ended", "recovered"]]));
        assert!(!json!(messages).to_string().contains("swordfish"), "{messages:?}");
        Ok(())
    })
}

#[test]
fn a_failure_is_told_though_its_ttl_deletes_the_job_at_once() -> Result<()> {
    shared(async |plane| {
        let (api, receiver) = (plane.namespace("ttl").await?, Receiver::start("[{name: all, format: json}]")?);
        let [routes, addresses] = receiver.flags();
        let flags = ["--mode=replace", "--survey-interval=1s", &routes, &addresses];
        let _controller = rig::start(plane, &plane.kubeconfig(JOBWRIGHT)?, &api, &flags).await?;
        let mut job = plain_job("brief");
        (job["spec"]["ttlSecondsAfterFinished"], job["spec"]["backoffLimit"]) = (0.into(), 0.into());
        api.create(&job).await?;
        workload::wait_for_pod(&api, "brief").await?;
        workload::end_pods(&api, "Failed", |_| true).await?;
        let began = receiver.wait_for("all", 1).await?.remove(0);
        assert_eq!([&began["event"], &began["code"]], ["began", "backoff-limit-exceeded"]);
        Ok(())
    })
}

#[test]
fn a_plugins_reason_is_not_posted_and_posts_that_may_have_been_taken_are_counted_in_the_outbox() -> Result<()> {
    shared(async |plane| {
        let (api, receiver) = (plane.namespace("doubt").await?, Receiver::start("[{name: all, format: json}]")?);
        receiver.answer("all", Answer::With("500 Internal Server Error"));
        let _controller = observer(plane, &api, &receiver, "--leader-elect=false")?;
        api.create(&plain_job("judged")).await?;
        let (now, message) =
            (jiff::Timestamp::now().strftime("%FT%TZ").to_string(), format!("Plugin mine said: {LOG_TAIL}"));
        let conditions = ["FailureTarget", "Failed"].map(|kind| {
            json!({"type": kind, "status": "True", "reason": "FailedByPlugin", "message": message, "lastTransitionTime": now})
        });
        api.patch("jobs", "judged/status", &json!({"status": {"startTime": now, "conditions": conditions}})).await?;
        let began = receiver.wait_for("all", 1).await?.remove(0);
        assert_eq!(began["cause"], "Plugin mine said: (see jobwright explain).");
        assert!(!began.to_string().contains("swordfish"), "{began}");

        let posts = async || anyhow::Ok(outbox(&api, "all").await?["doubts"][api.namespace()]["posts"].as_u64());
        eventually("a second post", async || Ok(posts().await?.filter(|posts| *posts >= 2))).await?;
        receiver.answer("all", OK);
        wait_for_stored(&api, "all", 0).await?;
        assert_eq!(posts().await?, None);
        Ok(())
    })
}

/// The surveys are made up, so that the server need not hold thousands of Jobs.
#[test]
fn thousands_of_problems_all_arrive_though_the_term_ends_among_them() -> Result<()> {
    const PROBLEMS: usize = 3_000;
    const BEFORE_THE_END: usize = 200;
    shared(async |plane| {
        let (api, receiver) = (plane.namespace("flood").await?, Receiver::start("[{name: all, format: json}]")?);
        let survey = || {
            let trouble = |index| {
                let subject = Subject { namespace: api.namespace().into(), kind: Kind::Job, name: format!("j{index}") };
                let item = Item { subject, state: State::Failed, verdict: "It failed. ".repeat(30), findings: vec![] };
                (format!("uid-{index}"), Trouble::new(&item, BTreeMap::new()))
            };
            Survey { problems: (0..PROBLEMS).map(trouble).collect(), ..Survey::default() }
        };
        let command = Flags::augment_args(clap::Command::new("test").no_binary_name(true));
        let flags = Flags::from_arg_matches(&command.try_get_matches_from(receiver.flags())?)?;
        let connection = Connection { kubeconfig: Some(plane.kubeconfig(JOBWRIGHT)?), ..Connection::default() };
        let notifier = Notifier::new(&connection.connect().await?, &flags, api.namespace(), &mut Default::default())?;
        let notifier = notifier.context("no routes")?;

        receiver.answer_after("all", BEFORE_THE_END, Answer::Never);
        let session = notifier.begin(|| true);
        session.report(survey());
        receiver.wait_for("all", BEFORE_THE_END + 1).await?;
        drop(session);

        // An outbox that somebody deletes in mid-term is made again.
        receiver.answer("all", OK);
        let session = notifier.begin(|| true);
        session.report(survey());
        receiver.wait_for("all", 2 * BEFORE_THE_END).await?;
        api.delete("configmaps", "jobwright-outbox-all").await?;
        let messages = receiver.wait_for("all", PROBLEMS).await?;
        let names: BTreeSet<_> = messages.iter().map(|it| it["subject"]["name"].as_str()).collect();
        assert_eq!(names.len(), PROBLEMS);
        assert!(receiver.posts("all").len() <= PROBLEMS + BEFORE_THE_END);
        session.report(Survey { problems: survey().problems.into_iter().skip(1).collect(), ..Survey::default() });
        assert_eq!(
            summary(&receiver.wait_for("all", PROBLEMS + 1).await?[PROBLEMS..]),
            json!([["j0", "ended", "deleted"]])
        );
        api.wait_for("configmaps", "jobwright-outbox-all", |_| true).await.map(drop)
    })
}

#[test]
fn notify_test_says_what_the_receiver_made_of_it_and_follows_no_redirect() -> Result<()> {
    let receiver = Receiver::start("[{name: chat, format: slack}, {name: hook, format: json}]")?;
    let test = |code, arguments: &[&str]| {
        let said =
            expect(code, programs::jobwright()?.args(["notify", "test"]).args(arguments).args(receiver.flags()))?;
        assert!(!said.contains(TOKEN) && !said.contains("127.0.0.1"), "{said}");
        anyhow::Ok(said)
    };
    assert_eq!(test(0, &["chat"])?, "Delivered to route chat.\n");
    assert_says(receiver.posts("chat")[0]["text"].as_str().unwrap_or_default(), &["Test: ", "Nothing is wrong"]);

    receiver.answer("hook", Answer::With("307 Temporary Redirect\r\nLocation: /elsewhere/"));
    assert_says(&test(1, &["hook"])?, &["Not delivered", "307", "redirects are not followed"]);
    assert!(receiver.posts("elsewhere").is_empty() && receiver.posts("hook")[0]["event"] == "test");
    receiver.answer("hook", Answer::With("404 Not Found"));
    let result: Value = serde_json::from_str(&test(1, &["hook", "-o", "json"])?)?;
    assert!(result["delivered"] == false && result["error"] == "the receiver answered 404 Not Found", "{result}");

    assert_says(&test(2, &["chats"])?, &["no route of that name", "chat, hook"]);
    assert_says(&expect(2, programs::jobwright()?.args(["notify", "test", "chat"]))?, &["kubectl exec"]);
    Ok(())
}
