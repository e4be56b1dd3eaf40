//! The settings of a driver.

use jobwright_wit::group::Declaration;
use jobwright_wit::{Entry, Mode};

#[derive(Clone, Debug)]
pub struct Config {
    pub mode: Mode,
    /// The `--default` options, without the `jobwright.dev/` prefix.
    pub defaults: Vec<Entry>,
    /// The operator's `--group` limits.
    pub groups: Vec<Declaration>,
    /// The IANA zone for schedules that name none.
    pub local_zone: String,
    /// The driver sends at most this many requests a second, events included. It must be above zero.
    pub qps: f64,
    pub burst: u32,
    /// Whether whoever feeds the driver acts on its notices about the watch of pods. Otherwise it must be shown every pod.
    pub can_narrow_pod_watch: bool,
    /// Seeds the names of pods and events. No two runs against one cluster should share it.
    pub seed: u64,
}

impl Config {
    /// A ceiling against a runaway loop. What paces the driver is the bound on its requests in flight.
    pub const DEFAULT_QPS: f64 = 1_000.0;
    pub const DEFAULT_BURST: u32 = 30;

    /// The defaults, in UTC.
    pub fn new(mode: Mode, seed: u64) -> Self {
        let (qps, burst) = (Self::DEFAULT_QPS, Self::DEFAULT_BURST);
        Self {
            mode,
            defaults: Vec::new(),
            groups: Vec::new(),
            local_zone: "UTC".into(),
            qps,
            burst,
            can_narrow_pod_watch: false,
            seed,
        }
    }
}
