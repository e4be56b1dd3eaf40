//! The log: its format, and a line for each of the driver's notices.

use jobwright_driver::{JOB_POD_LABEL, Notice, ObjectRef};
use tracing::{Level, debug, error, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const MOST_DETAIL_CHARS: usize = 400;

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Logging {
    /// How the log is written, to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,

    /// The least that is logged: error, warn, info, or debug for every action
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Logging {
    /// The libraries stay silent at every level, because their lines may quote headers and bodies. A target is a
    /// prefix, so this one takes in all our crates.
    pub fn install(self) {
        let ours = tracing_subscriber::registry().with(Targets::new().with_target("jobwright", self.log_level));
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        let lines = lines.log_internal_errors(false);
        let colour = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
        match self.log_format {
            Format::Text => ours.with(lines.with_ansi(colour)).init(),
            Format::Json => ours.with(lines.json().flatten_event(true)).init(),
        }
    }
}

fn log_failure(object: &ObjectRef, action: &str, code: u16, message: &str) {
    warn!(%object, action, code, detail = brief(message), "A request failed, and will be planned again");
}

pub(super) fn log(notice: &Notice) {
    match notice {
        Notice::Ready => info!("Watching Jobs and CronJobs"),
        Notice::PodWatchNarrowed => info!("Watching only the pods that have the label {JOB_POD_LABEL}"),
        Notice::PodWatchWidened { cause: None } => debug!("Listing every pod, as each hour"),
        Notice::PodWatchWidened { cause: Some(cause) } | Notice::PodWatchStaysWide { cause } => {
            info!(because = %cause, "Watching every pod, because one without the label {JOB_POD_LABEL} may be a Job's");
        }
        Notice::Acted { object, action, target } => debug!(%object, action = action.as_str(), name = target, "Acted"),
        // The line about the action, or about the plan, has said it.
        Notice::Event { reason, .. } if reason.starts_with("Successful") || reason == "PlanningFailed" => {}
        Notice::Event { object, warning: true, reason, message } => {
            warn!(%object, reason, detail = brief(message), "Event");
        }
        Notice::Event { object, reason, message, .. } => info!(%object, reason, detail = brief(message), "Event"),
        Notice::ActionFailed { object, action, code, message } => log_failure(object, action.as_str(), *code, message),
        Notice::HistoryNotSaved { object, code, message } => log_failure(object, "save-history", *code, message),
        Notice::CoreFailed { object, error } => {
            error!(%object, detail = brief(&error.to_string()), "The core gave no plan");
        }
        Notice::PlanRefused { object, violation } => {
            error!(%object, detail = brief(&violation.to_string()), "The guard refused the core's plan");
        }
        Notice::Unreadable { what, error } => warn!(what, detail = brief(error), "Skipping an unreadable object"),
    }
}

/// The first line only: below it, the server's refusal of a pod update quotes the pod's spec, environment and all.
fn brief(message: &str) -> &str {
    let line = message.lines().next().unwrap_or_default();
    line.char_indices().nth(MOST_DETAIL_CHARS).map_or(line, |(end, _)| &line[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_pod_spec_is_left_out() {
        assert_eq!(brief("may not change fields\n  Env: {PASSWORD: hunter2}"), "may not change fields");
        assert_eq!(brief(&"é".repeat(1000)).chars().count(), MOST_DETAIL_CHARS);
    }
}
