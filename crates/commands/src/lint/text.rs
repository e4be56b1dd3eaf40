//! The findings for people, in the `file:line:` form that editors and terminals follow.

use jobwright_lint::{Finding, Report};
use jobwright_rules::text::count;
use jobwright_terminal::{BAD, BOLD, DIM, WARN, safe};
use jobwright_wit::lint::Level;

const LEVELS: [(Level, &str); 3] = [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "note")];

pub fn render(report: &Report) -> String {
    report.findings.iter().map(finding).chain([summary(report)]).collect::<Vec<_>>().join("\n")
}

/// The message, after the object that it is about.
pub fn message(Finding { object, message, .. }: &Finding) -> String {
    object.as_ref().map_or_else(|| message.clone(), |object| format!("{object}: {message}"))
}

fn finding(finding: &Finding) -> String {
    let Finding { file, line, code, fix, .. } = finding;
    let (style, severity) = match finding.severity {
        Level::Error => (BAD, "error"),
        Level::Warning => (WARN, "warning"),
        Level::Note => (DIM, "note"),
    };
    let heading = format!("{BOLD}{}:{line}:{BOLD:#} {style}{severity}[{}]:{style:#}", safe(file), safe(code));
    format!("{heading} {}\n  {BOLD}fix:{BOLD:#} {}", safe(&message(finding)), safe(fix))
}

fn summary(Report { checked, waived, findings, .. }: &Report) -> String {
    let totals = LEVELS.map(|(level, noun)| (findings.iter().filter(|it| it.severity == level).count(), noun));
    let mut parts: Vec<_> =
        totals.into_iter().filter(|(total, _)| *total > 0).map(|(total, noun)| count(total, noun)).collect();
    if parts.is_empty() {
        parts.push("no findings".into());
    }
    parts.extend((*waived > 0).then(|| format!("{waived} waived")));
    let objects = if *checked == 1 { "Job or CronJob" } else { "Jobs and CronJobs" };
    format!("Checked {checked} {objects}: {}.", parts.join(", "))
}
