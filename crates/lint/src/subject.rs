//! One Job or CronJob: what the server would refuse of it, where its fields are, and what it waives.

use jobwright_scenario::Place;
use jobwright_scenario::json::{meta, remove, text};
use jobwright_scenario::manifest::{FieldError, Manifest, Reviewed};
use jobwright_wit::lint::{Level, LintFinding, WAIVER, is_code, waived};

use crate::finding::{Finding, Report};

pub struct Subject {
    pub manifest: Manifest,
    /// Those that need no core.
    pub findings: Vec<Finding>,
    refused_paths: Vec<String>,
}

impl Subject {
    pub fn new(Reviewed { manifest, refusals }: Reviewed) -> Self {
        let refused_paths = refusals.iter().map(|refusal| refusal.path.clone()).collect();
        let findings = refusals.into_iter().map(|refusal| refused(&manifest, refusal)).collect();
        Self { manifest, findings, refused_paths }
    }

    /// Its kind, namespace and name.
    pub fn identity(&self) -> [&str; 3] {
        let object = &self.manifest.object;
        [text(&object["kind"]), meta(object, "namespace"), meta(object, "name")]
    }

    pub fn note_repeated_key(&mut self, key: &str, place: Place) {
        let message = format!("the key {key:?} is given twice, and only the last counts");
        self.findings.push(Finding::new(place, Level::Warning, "repeated-key", message, "keep one of them".into()));
    }

    /// The object before it, of another kind, has no `---` after it.
    pub fn note_missing_separator(&mut self, line: u32) {
        let place = Place { line: Some(line.into()), ..self.manifest.place(&[]) };
        let (message, fix) = ("kubectl reads it and the object before it as one", "put a line of --- before this one");
        self.findings.push(Finding::new(place, Level::Error, "invalid-field", message.into(), fix.into()));
    }

    pub fn note_repeated_name(&mut self) {
        let (place, message) = (self.manifest.place(&["metadata", "name"]), "this file has it twice".into());
        self.findings.push(Finding::new(place, Level::Warning, "repeated-name", message, "rename one of them".into()));
    }

    /// The manifest without the values that are refused, since one of those could keep the core from reading the rest.
    pub fn for_core(&self, usual_namespace: &str) -> String {
        let mut object = self.manifest.object.clone();
        if meta(&object, "namespace").is_empty() && object["metadata"].is_object() {
            object["metadata"]["namespace"] = usual_namespace.into();
        }
        for path in &self.refused_paths {
            let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
            let is_scalar = object.pointer(&pointer).is_some_and(|value| !value.is_object() && !value.is_array());
            if let Some((parent, field)) =
                pointer.rsplit_once('/').filter(|(parent, _)| is_scalar && !parent.is_empty())
                && let Some(parent) = object.pointer_mut(parent)
            {
                remove(parent, &[field]);
            }
        }
        object.to_string()
    }

    /// Once a field is refused, there is no more to say of it.
    pub fn is_refused_at(&self, path: &[String]) -> bool {
        self.refused_paths.contains(&path.join("."))
    }

    pub fn locate(&self, LintFinding { path, code, level, message, fix, .. }: LintFinding) -> Finding {
        let keys: Vec<_> = path.iter().map(String::as_str).collect();
        Finding::new(self.manifest.place(&keys), level, &code, message, fix)
    }

    /// Adds a finding about it to the report, or counts it as waived.
    pub fn report(&self, finding: Finding, report: &mut Report) {
        debug_assert!(is_code(&finding.code), "{} is not among the codes", finding.code);
        let object = &self.manifest.object;
        if waived(text(&object["metadata"]["annotations"][WAIVER])).any(|code| code == finding.code) {
            report.waived += 1;
            return;
        }
        let [kind, _, name] = self.identity();
        let name = if name.is_empty() { meta(object, "generateName") } else { name };
        let object = format!("{}/{name}", kind.to_lowercase()).trim_end_matches('/').into();
        report.findings.push(Finding { object: Some(object), ..finding });
    }
}

fn refused(manifest: &Manifest, refusal: FieldError) -> Finding {
    let (code, usual_fix) = match refusal.path.as_str() {
        "kind" | "apiVersion" => ("unknown-kind", "write apiVersion: batch/v1, and kind: Job or CronJob"),
        _ if refusal.is_unknown_field() => ("unknown-field", "remove it, or check its spelling and its indentation"),
        _ => ("invalid-field", "correct the field, or the API server refuses the manifest"),
    };
    let message = refusal.to_string();
    let error = manifest.error(refusal);
    let place = error.place.unwrap_or_else(|| manifest.place(&[]));
    Finding::new(place, Level::Error, code, message, error.help.unwrap_or_else(|| usual_fix.into()))
}
