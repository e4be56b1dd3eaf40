//! `jobwright lint`

mod files;
mod sarif;
mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use jobwright_cluster::mode;
use jobwright_driver::Core;
use jobwright_lint::Settings;
use jobwright_rollout::plugins::{Argument, Bindings, from_arguments};
use jobwright_terminal::{self as terminal, Problem, safe_json};
use jobwright_wit::lint::Level;
use jobwright_wit::report::{OptionsReport, Query};
use jobwright_wit::{Entry, Mode};

use crate::exit::Exit;
use crate::input::problem;
use crate::native::NativeCore;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobwright lint deploy/
  helm template chart | jobwright lint - --mode replace
  jobwright lint . -o sarif > jobwright.sarif

To waive findings for one Job or CronJob, give it the annotation lint.jobwright.dev/ignore: CODE,CODE. \
Exit code 1 means a finding that is at least as grave as --fail-on.")]
pub struct Args {
    /// Manifests, and folders to search for .yaml, .yml and .json files. `-` is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// The mode of the controller that the manifests are meant for [default: opt-in, or a scenario's own]
    #[arg(long, value_parser = mode::parser())]
    mode: Option<Mode>,

    /// The mildest finding that gives exit code 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: FailOn,

    /// A default option of that controller, such as record=true. May be repeated
    #[arg(long = "default", value_name = "OPTION=VALUE", value_parser = crate::parse_default)]
    defaults: Vec<Entry>,

    /// A plugin that manifests may name, and whose findings are added. May be repeated
    #[arg(long, value_name = "PLUGIN[,SETTING=VALUE…]")]
    plugin: Vec<Argument>,

    /// What to print
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

impl FailOn {
    fn covers(self, severity: Level) -> bool {
        match self {
            Self::Error => severity == Level::Error,
            Self::Warning => severity <= Level::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let mut core = NativeCore::new()?;
    let settings = Settings { mode: args.mode, defaults: args.defaults, now: jiff::Timestamp::now().as_millisecond() };
    check_defaults(&mut core, &settings)?;
    let mut plugins = Bindings::from_iter(from_arguments(Path::new(""), &args.plugin)?);
    let report = files::read(&args.paths)?.check(&mut core, &mut plugins, &settings).map_err(problem)?;

    let printed = match args.output {
        Output::Text => text::render(&report),
        Output::Json => safe_json(&serde_json::to_string_pretty(&report)?),
        Output::Sarif => safe_json(&format!("{:#}", sarif::log(&report))),
    };
    // `jobwright lint . | head` must not pass for want of a reader.
    match writeln!(terminal::stdout(), "{printed}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if report.findings.iter().any(|finding| args.fail_on.covers(finding.severity)) => Ok(Exit::Finding),
        _ => Ok(Exit::Success),
    }
}

fn check_defaults(core: &mut dyn Core, settings: &Settings) -> anyhow::Result<()> {
    let answer = core.explain(&Query::Options(settings.defaults.clone()).into_input(settings.now))?;
    match serde_json::from_str::<OptionsReport>(&answer)?.errors.pop() {
        Some(remark) => {
            Err(Problem::new(format!("--default: {}", remark.message)).or_help(remark.help.as_deref()).into())
        }
        None => Ok(()),
    }
}
