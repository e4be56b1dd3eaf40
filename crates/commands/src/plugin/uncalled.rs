//! The hooks that the active core is too old to call.

use jobwright_rollout::home::{ConfigMapStore, PluginStatus, Status};
use jobwright_sandbox::WasmCore;
use jobwright_terminal::aside;
use jobwright_wit::policy::Hook;

/// Interface 0.2 added these. It added the findings hook too, but no core calls that one.
const NEWER_HOOKS: [Hook; 2] = [Hook::Start, Hook::Job];

#[derive(Clone, Copy)]
pub struct UncalledHooks(&'static [Hook]);

impl UncalledHooks {
    /// It downloads the active core, but only if a plugin has one of the newer hooks.
    pub async fn find(store: &ConfigMapStore, status: &Status) -> Self {
        let (newer, none) = (Self(&NEWER_HOOKS), Self(&[]));
        if status.plugins.values().all(|plugin| newer.of(plugin).is_empty()) {
            return none;
        }
        match store.component(&status.active.digest).await {
            Ok(core) if WasmCore::interface_of(&core).is_some_and(|version| version.starts_with("0.1.")) => newer,
            Ok(_) => none,
            Err(error) => {
                aside("note", &format!("cannot tell whether the active core calls every hook: {error:#}"));
                none
            }
        }
    }

    /// The names of those that this plugin has.
    pub fn of(self, plugin: &PluginStatus) -> Vec<&'static str> {
        let has = |hook: &&str| plugin.active.iter().flat_map(|active| &active.hooks).any(|name| name == hook);
        self.0.iter().map(|hook| hook.name()).filter(has).collect()
    }
}
