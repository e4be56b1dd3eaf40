//! The policy plugins' contract, `policy.wit`.
//!
//! The core puts a hook's input into a [`crate::VerdictQuery`] as the JSON of these types, and gets the verdict
//! back in the same way. The host adds the settings.

/// The generated bindings. A plugin implements [`Guest`] and passes its type to [`export_policy!`].
#[allow(unsafe_code, clippy::all, clippy::unwrap_used, reason = "generated from the canonical ABI")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "policy.wit",
        world: "policy",
        additional_derives: [Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize],
        pub_export_macro: true,
        export_macro_name: "export_policy",
        default_bindings_module: "jobwright_wit::policy::bindings",
    });
}

pub use bindings::export_policy;
pub use bindings::exports::jobwright::policy::hooks::*;

/// The `hook` of a query for `may-run`.
pub const SLOT_HOOK: &str = "slot";
/// The `hook` of a query for `judge-pod`.
pub const POD_HOOK: &str = "pod";

impl Entry {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into() }
    }
}

impl Metadata {
    fn sample() -> Self {
        Self { namespace: "default".into(), name: "sample".into(), labels: Vec::new(), annotations: Vec::new() }
    }
}

impl SlotInput {
    /// A CronJob's first slot, at midnight UTC on Wednesday, 1 January 2025. A plugin must answer it to be loaded.
    pub fn sample() -> Self {
        let slot = 1_735_689_600_000;
        Self {
            now: slot,
            settings: Vec::new(),
            cronjob: Metadata::sample(),
            slot,
            local_time: "2025-01-01T00:00".into(),
            recent: Vec::new(),
            failures_in_a_row: 0,
            last_failure: None,
            extensions: Vec::new(),
        }
    }
}

impl PodInput {
    /// A pod whose only container exited with 1. A plugin must answer it to be loaded.
    pub fn sample() -> Self {
        let exit = ContainerExit { name: "main".into(), exit_code: 1, reason: "Error".into(), message: String::new() };
        Self {
            settings: Vec::new(),
            job: Metadata::sample(),
            pod: "sample-x7k2p".into(),
            reason: String::new(),
            message: String::new(),
            disruption: None,
            containers: vec![exit],
            extensions: Vec::new(),
        }
    }
}
