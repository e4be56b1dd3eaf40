//! `jobwright run`

use std::net::SocketAddr;
use std::time::Duration;

use jobwright_cluster::{Connection, Home, mode};
use jobwright_commands::{Exit, parse_default};
use jobwright_driver::Config;
use jobwright_terminal::Problem;
use jobwright_wit::group::Declaration;
use jobwright_wit::{Entry, Mode, duration};

use crate::controller::{self, Logging, Settings};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobwright run --mode observe --leader-elect=false
  jobwright run --namespace batch --default keep-logs=200 --listen 127.0.0.1:8080")]
#[command(mut_arg("namespace", |arg| arg.help("Handle this namespace only [default: all]")))]
pub struct Args {
    /// What the controller handles
    #[arg(long, default_value = "opt-in", value_parser = mode::parser())]
    mode: Mode,

    /// An option for the objects that do not set it, such as keep-logs=200. May be repeated
    #[arg(long = "default", value_name = "OPTION=VALUE", value_parser = parse_default)]
    defaults: Vec<Entry>,

    /// A group's limit, which outranks its Jobs' own: db=2 in each namespace, db=2@a,b across those, db=2@* across all.
    /// May be repeated
    #[arg(long = "group", value_name = "NAME=LIMIT[@NAMESPACES]")]
    groups: Vec<Declaration>,

    /// The most requests a second to the API server, events included. At most 32 are in flight, and fewer if it is busy
    #[arg(long, value_name = "RATE", default_value_t = Config::DEFAULT_QPS, value_parser = parse_rate)]
    kube_api_qps: f64,

    /// Requests that may go at once after a quiet spell
    #[arg(long, value_name = "COUNT", default_value_t = Config::DEFAULT_BURST, value_parser = clap::value_parser!(u32).range(1..))]
    kube_api_burst: u32,

    /// Work only while holding the Lease, so that several replicas can run
    #[arg(long, value_name = "BOOL", default_value = "true", action = clap::ArgAction::Set)]
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    leader_elect: bool,

    /// How long a standby waits for a silent leader, which stops after two thirds of it
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = parse_lease_duration)]
    leader_elect_lease_duration: Duration,

    /// Where to serve /healthz, /readyz and /metrics. Port 0 takes a free one, which the log names
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: SocketAddr,

    #[command(flatten)]
    webhook: jobwright_webhook::Flags,

    #[command(flatten)]
    notify: jobwright_notify::Flags,

    #[command(flatten)]
    metrics: controller::MetricsFlags,

    #[command(flatten)]
    survey: controller::SurveyFlags,

    #[command(flatten)]
    logging: Logging,

    #[command(flatten)]
    home: Home,

    #[command(flatten)]
    cores: jobwright_rollout::Flags,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    if args.webhook.webhook_listen.is_some() && args.mode != Mode::OptIn {
        let problem = Problem::new(format!("there is no adoption by label in {} mode", mode::name(args.mode)));
        return Err(problem.help("leave out --webhook-listen, or pass --mode opt-in").into());
    }
    Declaration::check(&args.groups)
        .map_err(|clash| Problem::new(clash).help("give each namespace one --group of a name"))?;
    args.logging.install();
    let cluster = args.connection.connect().await?;
    let settings = Settings {
        driver: Config {
            defaults: args.defaults,
            groups: args.groups,
            local_zone: controller::local_zone(),
            qps: args.kube_api_qps,
            burst: args.kube_api_burst,
            can_narrow_pod_watch: true,
            ..Config::new(args.mode, 0)
        },
        namespace: args.connection.namespace,
        home: args.home.namespace(&cluster),
        lease_duration: args.leader_elect.then_some(args.leader_elect_lease_duration),
        listen: args.listen,
        metrics: args.metrics,
        survey: args.survey,
        cores: args.cores,
        webhook: args.webhook,
        notify: args.notify,
    };
    controller::run(cluster, settings).await?;
    Ok(Exit::Success)
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.01..=1e6).contains(rate)).ok_or("it must be a number from 0.01 to 1000000")
}

/// A Lease holds whole seconds.
fn parse_lease_duration(text: &str) -> Result<Duration, String> {
    match duration::parse(text)? {
        millis @ 2_000..=3_600_000 if millis % 1000 == 0 => Ok(Duration::from_millis(millis as u64)),
        _ => Err("it must be whole seconds, from 2s to 1h".into()),
    }
}
