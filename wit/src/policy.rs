//! The policy plugins' contract, `policy.wit`.
//!
//! The core puts a hook's input into a [`crate::VerdictQuery`] as the JSON of these types, and gets the verdict
//! back in the same way. The host adds the settings.

#[allow(unsafe_code, clippy::all, clippy::unwrap_used, reason = "generated from the canonical ABI")]
mod bindings {
    wit_bindgen::generate!({
        path: "policy.wit",
        world: "policy",
        additional_derives: [Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize],
    });
}

pub use bindings::exports::jobwright::policy::hooks::*;

/// The `hook` of a query for `may-run`.
pub const SLOT_HOOK: &str = "slot";
/// The `hook` of a query for `judge-pod`.
pub const POD_HOOK: &str = "pod";
