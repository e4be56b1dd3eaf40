//! The start gate, where a real stock controller cannot be made to go: clock changes, plugins, races and long queues.

use jobwright_wit::policy::{Deferral, SlotVerdict};
use jobwright_wit::{
    Action, Answer, Child, Condition, Context, CronjobInput, Duty, Failure, Finding, Instant, Mode, Plugin, Question,
    Subject, names,
};
use serde_json::{Value, json};

use super::gate::BATCH;
use super::tests::running;
use crate::error::Error;
use crate::time::{HOUR, MINUTE, SECOND, Time};

/// Midnight, as 2025 began.
const T: Instant = 1_735_689_600_000;

/// A CronJob of the stock controller's, whose plans are carried out on it.
struct Cluster {
    cronjob: Value,
    jobs: Vec<Child>,
    departed: Vec<Child>,
    scheduled_before: Option<Instant>,
    plugin: Option<SlotVerdict>,
    /// What an uncached read of the CronJob gives, if that differs.
    on_server: Option<Value>,
    failures: Vec<Failure>,
    wake: Option<Instant>,
}

fn condition(kind: &str, reason: &str, message: &str) -> Condition {
    Condition { kind: kind.into(), reason: reason.into(), message: message.into(), since: None }
}

impl Cluster {
    fn new(mut spec: Value, options: &[(&str, &str)]) -> Self {
        let annotations: Value =
            options.iter().map(|(name, value)| (format!("jobwright.dev/{name}"), *value)).collect();
        let metadata = json!({"namespace": "n", "name": "c", "uid": "u", "creationTimestamp": "2020-01-01T00:00:00Z", "annotations": annotations});
        spec["jobTemplate"]["spec"]["managedBy"] = names::MANAGED_BY.into();
        (spec["successfulJobsHistoryLimit"], spec["failedJobsHistoryLimit"]) = (3.into(), 1.into());
        let cronjob = json!({"metadata": metadata, "spec": spec, "status": {}});
        Self {
            cronjob,
            jobs: Vec::new(),
            departed: Vec::new(),
            scheduled_before: None,
            plugin: None,
            on_server: None,
            failures: vec![],
            wake: None,
        }
    }

    fn every_minute(policy: &str, options: &[(&str, &str)]) -> Self {
        Self::new(json!({"schedule": "* * * * *", "concurrencyPolicy": policy}), options)
    }

    fn add_job(&mut self, slot: Instant) {
        let (name, managed_by) = (format!("c-{}", slot / MINUTE), Some(names::MANAGED_BY.into()));
        let job = Child { uid: name.clone(), name, created: slot, scheduled_for: Some(slot), managed_by, ..running() };
        self.jobs.push(Child { started: None, active: 0, ..job });
    }

    fn stock_schedules(&mut self, slot: Instant) {
        self.add_job(slot);
        self.cronjob["status"]["lastScheduleTime"] = json!(Time::of(slot));
    }

    fn finish_all(&mut self, now: Instant) {
        for job in self.jobs.iter_mut().filter(|job| job.started.is_some() && job.completed.is_none()) {
            (job.conditions, job.completed) = (vec![condition("Complete", "", "")], Some(now));
        }
    }

    fn plan(&mut self, now: Instant) -> Vec<Action> {
        let mut input = CronjobInput {
            context: Context::new(now, Mode::OptIn, Duty::Gate),
            cronjob: Subject { object: self.cronjob.to_string(), record_room: 99_999, extensions: vec![] },
            children: self.jobs.clone(),
            departed: self.departed.clone(),
            scheduled_before: self.scheduled_before,
            extensions: vec![],
        };
        input.context.failures = self.failures.clone();
        input.context.plugins.extend(self.plugin.iter().map(|_| Plugin {
            name: "p".into(),
            on_failure: None,
            hooks: Vec::new(),
        }));
        for _ in 0..3 {
            match super::plan(&input) {
                Ok(plan) => {
                    self.wake = plan.wake;
                    return plan.stages.into_iter().flat_map(|stage| stage.actions).collect();
                }
                Err(Error::Ask(questions)) => input.context.answers.extend(questions.into_iter().map(|question| {
                    let found = match question {
                        Question::Verdict(_) => json!(self.plugin),
                        _ => self.on_server.as_ref().unwrap_or(&self.cronjob).clone(),
                    };
                    Answer { question, finding: Finding::Found(found.to_string()) }
                })),
                Err(error) => panic!("{error}"),
            }
        }
        panic!("it keeps asking");
    }

    /// Plans until nothing changes. Gives what happened to Jobs, each named by its slot's minutes since `origin`.
    fn settle(&mut self, origin: Instant, now: Instant) -> Vec<String> {
        let minutes = |name: &str| name[2..].parse::<i64>().unwrap() - origin / MINUTE;
        let mut story = Vec::new();
        for _ in 0..200 {
            let mut actions = self.plan(now);
            actions.retain(|action| !matches!(action, Action::Emit(_)));
            if actions.is_empty() {
                return story;
            }
            for action in actions {
                match action {
                    Action::SetWaiting(change) => {
                        story.push(format!("{} {}", change.reason, minutes(&change.uid)));
                        let job = self.jobs.iter_mut().find(|job| job.uid == change.uid).unwrap();
                        let waiting =
                            change.waiting.then(|| condition(names::WAITING, &change.reason, &change.message));
                        (job.conditions, job.started) =
                            (waiting.into_iter().collect(), (!change.waiting).then_some(now));
                    }
                    Action::CreateJob(new) => {
                        story.push(format!("create {}", minutes(&new.name)));
                        self.add_job(Time::parse(&new.annotations[0].value).unwrap().instant());
                    }
                    Action::DeleteJob(uid) => {
                        story.push(format!("delete {}", minutes(&uid)));
                        self.jobs.retain(|job| job.uid != uid);
                    }
                    Action::WriteStatus(write) => {
                        for change in write.annotations {
                            self.cronjob["metadata"]["annotations"][change.key] = json!(change.value.unwrap());
                        }
                    }
                    other => panic!("{other:?}"),
                }
            }
        }
        panic!("it never settles: {story:?}");
    }

    fn recorded(&self, slot: Instant) -> Value {
        let runs: Value = self.cronjob["metadata"]["annotations"][names::RUNS].as_str().unwrap().parse().unwrap();
        let run = runs["slots"].as_array().unwrap().iter().find(|run| run["at"] == json!(Time::of(slot))).unwrap();
        json!([run["outcome"], run["why"]])
    }

    fn lose_records(&mut self) {
        let annotations = self.cronjob["metadata"]["annotations"].as_object_mut().unwrap();
        annotations.retain(|key, _| !names::RECORDS.contains(&key.as_str()));
    }
}

const NOTHING: [&str; 0] = [];

fn at(text: &str) -> Instant {
    Time::parse(text).unwrap().instant()
}

#[test]
fn runs_that_nothing_holds_all_start_however_late_and_however_many() {
    for count in [BATCH - 1, BATCH, BATCH + 1, 10 * BATCH] {
        let mut cluster = Cluster::new(json!({"schedule": "* * * * *", "startingDeadlineSeconds": 10}), &[]);
        (0..count as i64).for_each(|minute| cluster.stock_schedules(T + minute * MINUTE));
        let changes = cluster.plan(T + 24 * HOUR).iter().filter(|it| matches!(it, Action::SetWaiting(_))).count();
        assert_eq!(changes, count.min(BATCH));
        let expected: Vec<_> = (0..count).map(|minute| format!("Released {minute}")).collect();
        assert_eq!(cluster.settle(T, T + 24 * HOUR), expected);
    }
}

#[test]
fn a_held_run_is_lost_at_its_starting_deadline_and_not_before() {
    for (freed, story) in [(30 * SECOND - 1, &["Released 1"][..]), (30 * SECOND, &["Skipped 1", "delete 1"])] {
        let spec = json!({"schedule": "* * * * *", "concurrencyPolicy": "Forbid", "startingDeadlineSeconds": 30});
        let mut cluster = Cluster::new(spec, &[]);
        [T, T + MINUTE].into_iter().for_each(|slot| cluster.stock_schedules(slot));
        assert_eq!(cluster.settle(T, T + MINUTE), ["Released 0", "Forbid 1"]);
        assert_eq!(cluster.wake, Some(T + MINUTE + 30 * SECOND));
        cluster.finish_all(T + MINUTE + freed);
        assert_eq!(cluster.settle(T, T + MINUTE + freed), story);
        assert_eq!(cluster.recorded(T + MINUTE)[1], "Forbid");
    }
}

#[test]
fn a_skipped_job_stays_until_the_status_covers_its_slot_and_never_starts() {
    let mut cluster = Cluster::every_minute("Allow", &[]);
    cluster.plugin = Some(SlotVerdict::Skip("holidays".into()));
    cluster.add_job(T);
    assert_eq!(cluster.settle(T, T), ["Skipped 0"]);
    assert_eq!(cluster.recorded(T), json!(["skipped", "Plugin"]));

    cluster.plugin = Some(SlotVerdict::Allow);
    cluster.lose_records();
    assert_eq!(cluster.settle(T, T + SECOND), NOTHING);
    assert_eq!(cluster.recorded(T), json!(["skipped", "Gate"]));
    cluster.stock_schedules(T + MINUTE);
    assert_eq!(cluster.settle(T, T + MINUTE), ["Released 1", "delete 0"]);
}

#[test]
fn a_later_slot_takes_the_place_of_a_deferred_one() {
    let mut cluster = Cluster::every_minute("Allow", &[]);
    cluster.plugin = Some(SlotVerdict::Defer(Deferral { until: T + 90 * SECOND, reason: "busy".into() }));
    cluster.stock_schedules(T);
    assert_eq!(cluster.settle(T, T), ["Plugin 0"]);
    cluster.stock_schedules(T + MINUTE);
    assert_eq!(cluster.settle(T, T + MINUTE), ["Skipped 0", "Plugin 1", "delete 0"]);
    assert_eq!((cluster.recorded(T), cluster.wake), (json!(["skipped", "Plugin"]), Some(T + 90 * SECOND)));
    cluster.plugin = Some(SlotVerdict::Allow);
    assert_eq!(cluster.settle(T, T + 89 * SECOND), NOTHING);
    assert_eq!(cluster.settle(T, T + 90 * SECOND), ["Released 1"]);
}

#[test]
fn a_jitter_longer_than_the_interval_cannot_hold_every_run_until_stock_replaces_it() {
    let wait = |policy| {
        let mut cluster = Cluster::every_minute(policy, &[("jitter", "1000h")]);
        cluster.stock_schedules(T);
        assert_eq!(cluster.settle(T, T), ["Jitter 0"]);
        super::waiting::until(&cluster.jobs[0].conditions[0].message).unwrap() - T
    };
    assert!(wait("Allow") > MINUTE);
    assert_eq!([wait("Forbid"), wait("Replace")], [wait("Allow") % MINUTE; 2]);
}

#[test]
fn a_repeated_hour_runs_once() {
    let (first, spec) = (at("2023-10-29T00:00:00Z"), json!({"schedule": "0 2 * * *", "timeZone": "Europe/Berlin"}));
    for (dst, second) in [("once", &["Skipped 60", "delete 60"][..]), ("stock", &["Released 60"])] {
        let mut cluster = Cluster::new(spec.clone(), &[("dst", dst)]);
        cluster.stock_schedules(first);
        assert_eq!(cluster.settle(first, first), ["Released 0"]);
        cluster.stock_schedules(first + HOUR);
        assert_eq!(cluster.settle(first, first + HOUR), second);
    }
}

#[test]
fn a_skipped_hour_runs_once_though_its_job_expires_at_once_and_the_records_are_lost() {
    let slot = at("2022-03-13T07:00:00Z");
    let job = json!({"spec": {"ttlSecondsAfterFinished": 0}});
    let spec = json!({"schedule": "0 2 * * *", "timeZone": "America/New_York", "jobTemplate": job});
    let mut cluster = Cluster::new(spec, &[("dst", "once")]);
    cluster.cronjob["status"]["lastScheduleTime"] = json!(Time::of(slot - 24 * HOUR));
    assert_eq!(cluster.settle(slot, slot - HOUR), NOTHING);
    assert_eq!(cluster.wake, Some(slot - 10 * MINUTE));
    assert_eq!(cluster.settle(slot, slot - 10 * MINUTE), ["create 0", "NotDue 0"]);
    assert_eq!(cluster.settle(slot, slot), ["Released 0"]);
    cluster.jobs.clear();
    cluster.lose_records();
    assert_eq!(cluster.settle(slot, slot + MINUTE), NOTHING);
}

#[test]
fn catch_up_makes_up_only_the_slots_that_cannot_have_run() {
    let story = |ttl: Option<i64>, scheduled_before| {
        let job = json!({"spec": {"ttlSecondsAfterFinished": ttl}});
        let spec = json!({"schedule": "* * * * *", "concurrencyPolicy": "Forbid", "jobTemplate": job});
        let mut cluster = Cluster { scheduled_before, ..Cluster::new(spec, &[("catch-up", "3")]) };
        cluster.stock_schedules(T + 9 * MINUTE);
        cluster.settle(T, T + 9 * MINUTE)
    };
    let all = ["create 7", "create 8", "Released 7", "Forbid 8", "Forbid 9"];
    let one = ["create 8", "Released 8", "Forbid 9"];
    assert_eq!(story(None, None), all);
    assert_eq!(story(Some(121), None), all);
    assert_eq!(story(Some(120), None), one);
    assert_eq!(story(Some(0), None), ["Released 9"]);
    assert_eq!(story(Some(0), Some(T)), all);
    assert_eq!(story(None, Some(T + 7 * MINUTE)), one);
}

#[test]
fn catch_up_makes_up_the_slots_before_a_run_that_fell_back_to_stock() {
    let mut cluster = Cluster::every_minute("Allow", &[("catch-up", "3")]);
    cluster.stock_schedules(T + 9 * MINUTE);
    (cluster.jobs[0].managed_by, cluster.jobs[0].started) = (None, Some(T + 9 * MINUTE));
    assert_eq!(cluster.settle(T, T + 9 * MINUTE), ["create 7", "create 8", "Released 7", "Released 8"]);
    cluster.jobs.truncate(1);
    assert_eq!(cluster.settle(T, T + 9 * MINUTE + SECOND), NOTHING);
}

#[test]
fn a_refused_catch_up_is_lost_for_that_reason_and_holds_up_no_other_run() {
    let mut cluster = Cluster::every_minute("Allow", &[("catch-up", "3")]);
    cluster.stock_schedules(T + 9 * MINUTE);
    let (action, target) = ("create-job".into(), format!("c-{}", T / MINUTE + 7));
    cluster.failures = vec![Failure { action, target, code: 403, reason: "Forbidden".into(), message: "quota".into() }];
    assert_eq!(cluster.settle(T, T + 9 * MINUTE), ["Released 9"]);
    for minute in [7, 8] {
        assert_eq!(cluster.recorded(T + minute * MINUTE), json!(["skipped", "CreateRefused"]));
    }
}

#[test]
fn a_pause_under_replace_draws_a_warning_unless_suspend_holds_stock_off() {
    for (policy, suspend, warns) in [("Replace", false, true), ("Replace", true, false), ("Forbid", false, false)] {
        let spec = json!({"schedule": "@daily", "concurrencyPolicy": policy, "suspend": suspend});
        let actions = Cluster::new(spec, &[("paused", "true")]).plan(T);
        assert_eq!(
            actions.iter().any(|it| matches!(it, Action::Emit(it) if it.reason == "PauseEndsRunningJob")),
            warns
        );
    }
}

#[test]
fn a_job_that_arrives_before_the_news_of_a_resume_waits_for_it() {
    let mut cluster = Cluster::new(json!({"schedule": "@hourly", "suspend": true}), &[("retroactive", "false")]);
    assert_eq!(cluster.settle(T, T), NOTHING);
    let mut resumed = cluster.cronjob.clone();
    resumed["spec"]["suspend"] = false.into();
    cluster.on_server = Some(resumed);
    cluster.stock_schedules(T);
    assert_eq!(cluster.settle(T, T + MINUTE), NOTHING);
    cluster.cronjob["spec"]["suspend"] = false.into();
    assert_eq!(cluster.settle(T, T + MINUTE), ["Skipped 0", "delete 0"]);
    assert_eq!(cluster.recorded(T), json!(["skipped", "Suspended"]));
}

#[test]
fn suspend_holds_a_run_that_was_waiting_and_does_not_call_back_one_that_was_not() {
    let mut cluster = Cluster::new(json!({"schedule": "@hourly", "suspend": true}), &[]);
    cluster.stock_schedules(T);
    assert_eq!(cluster.settle(T, T), ["Released 0"]);

    let mut cluster = Cluster::new(json!({"schedule": "@hourly"}), &[("jitter", "50m")]);
    cluster.stock_schedules(T);
    assert_eq!(cluster.settle(T, T), ["Jitter 0"]);
    cluster.cronjob["spec"]["suspend"] = true.into();
    assert_eq!(cluster.settle(T, T + 55 * MINUTE), ["Suspended 0"]);
}

#[test]
fn a_second_job_for_a_slot_that_has_run_is_skipped() {
    let mut cluster = Cluster::every_minute("Allow", &[]);
    cluster.add_job(T);
    assert_eq!(cluster.settle(T, T), ["Released 0"]);
    cluster.finish_all(T + SECOND);
    assert_eq!(cluster.settle(T, T + SECOND), NOTHING);
    cluster.jobs.clear();
    cluster.stock_schedules(T);
    assert_eq!(cluster.settle(T, T + 2 * SECOND), ["Skipped 0", "delete 0"]);
    assert_eq!(cluster.recorded(T)[0], "succeeded");
}

#[test]
fn a_second_job_is_skipped_though_the_end_of_the_first_went_unseen() {
    for is_seen_to_be_gone in [false, true] {
        let mut cluster = Cluster::every_minute("Allow", &[]);
        cluster.add_job(T);
        assert_eq!(cluster.settle(T, T), ["Released 0"]);
        cluster.jobs.clear();
        if is_seen_to_be_gone {
            assert_eq!(cluster.settle(T, T + SECOND), NOTHING);
        }
        cluster.stock_schedules(T);
        assert_eq!(cluster.settle(T, T + 2 * SECOND), ["Skipped 0", "delete 0"]);
        assert_eq!(cluster.recorded(T)[0], "removed");
    }
}

#[test]
fn a_second_job_is_skipped_though_the_first_is_not_on_record_yet() {
    let mut cluster = Cluster::every_minute("Allow", &[]);
    cluster.add_job(T);
    assert_eq!(cluster.settle(T, T), ["Released 0"]);
    cluster.finish_all(T + SECOND);
    cluster.lose_records();
    cluster.departed = cluster.jobs.drain(..).map(|job| Child { uid: "first".into(), ..job }).collect();
    cluster.stock_schedules(T);
    assert_eq!(cluster.settle(T, T + 2 * SECOND), ["Skipped 0", "delete 0"]);
    assert_eq!(cluster.recorded(T)[0], "succeeded");
}

#[test]
fn a_schedule_that_cannot_be_read_strands_no_job() {
    let mut cluster = Cluster::new(json!({"schedule": "@daily", "timeZone": "Mars/Olympus"}), &[]);
    cluster.stock_schedules(T);
    assert_eq!(cluster.settle(T, T), ["Released 0"]);
}
