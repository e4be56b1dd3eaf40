//! Manifests for the tests of each check.

use jobwright_wit::lint::{LintFinding, LintQuery, is_code};
use jobwright_wit::report::Query;
use jobwright_wit::{ExplainInput, Mode, names};
use serde_json::{Value, json};

/// 2025-01-01.
const NOW: i64 = 1_735_689_600_000;

pub struct Scene {
    pub query: LintQuery,
    objects: Vec<Value>,
}

impl Scene {
    pub fn of(objects: impl Into<Vec<Value>>) -> Self {
        let (defaults, plugins, inspections, has_gitops) = Default::default();
        let query = LintQuery { mode: Mode::OptIn, defaults, plugins, inspections, has_gitops };
        Self { query, objects: objects.into() }
    }

    pub fn in_mode(mut self, mode: Mode) -> Self {
        self.query.mode = mode;
        self
    }

    /// Asserts that these are all the findings, each written as `LEVEL CODE at PATH`.
    #[track_caller]
    pub fn has(&self, expected: &[&str]) -> Vec<LintFinding> {
        let objects = self.objects.iter().map(Value::to_string).collect();
        let input = ExplainInput { objects, ..Query::Lint(self.query.clone()).into_input(NOW) };
        let findings = super::answer(&self.query, &input).findings;
        let written = findings.iter().map(|it| format!("{:?} {} at {}", it.level, it.code, it.path.join("/")));
        assert_eq!(Vec::from_iter(written), expected, "{}", json!(self.objects));
        assert!(findings.iter().all(|it| is_code(&it.code)), "CODES lacks one of {expected:?}");
        findings
    }
}

pub fn job(fields: Value) -> Value {
    named("Job", "work", fields)
}

pub fn cronjob(fields: Value) -> Value {
    let mut cronjob = named("CronJob", "tick", fields);
    set_default(&mut cronjob["spec"]["schedule"], "0 * * * *");
    cronjob
}

/// The fields of a Job or `jobTemplate` that names Jobwright.
pub fn ours() -> Value {
    json!({"spec": {"managedBy": names::MANAGED_BY}})
}

pub fn with_option(mut object: Value, name: &str, value: &str) -> Value {
    object["metadata"]["annotations"][format!("{}{name}", names::PREFIX)] = value.into();
    object
}

fn named(kind: &str, name: &str, mut object: Value) -> Value {
    object["kind"] = kind.into();
    object["metadata"]["namespace"] = "shop".into();
    set_default(&mut object["metadata"]["name"], name);
    object
}

fn set_default(field: &mut Value, value: &str) {
    if field.is_null() {
        *field = value.into();
    }
}
