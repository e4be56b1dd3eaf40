//! Keeps this replica's plugins as they are declared. A change that does not work leaves the last one that did.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::RETRY;
use super::shared::{Setback, Shared, off_thread};
use crate::cores::home::{ActivePlugin, Data, Declaration, Outcome, PLUGIN_PREFIX, PluginStatus, fingerprint};
use crate::cores::link::Order;
use crate::plugins::{Bound, WasmPlugin};

pub struct PluginKeeper {
    shared: Arc<Shared>,
    loaded: BTreeMap<String, (Bound, PluginStatus)>,
}

impl PluginKeeper {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, loaded: BTreeMap::new() }
    }

    pub async fn run(mut self) {
        let mut snapshot = self.shared.snapshot.subscribe();
        let mut retry = tokio::time::interval_at(tokio::time::Instant::now() + 2 * RETRY, 2 * RETRY);
        retry.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut is_retry = false;
        loop {
            if self.update(is_retry).await {
                let plugins = self.shared.plugins.borrow().clone();
                self.shared.link.order(|reply| Order::Bind(plugins, reply)).await;
            }
            self.report();
            is_retry = tokio::select! {
                _ = snapshot.changed() => false,
                _ = retry.tick() => true,
            };
        }
    }

    /// The first load, before the loop runs.
    pub async fn reconcile(&mut self) {
        self.update(false).await;
        self.report();
    }

    /// Says whether anything changed.
    async fn update(&mut self, is_retry: bool) -> bool {
        let snapshot = self.shared.snapshot.borrow().clone();
        let count = self.loaded.len();
        self.loaded.retain(|name, _| snapshot.plugins.contains_key(name));
        let mut has_changed = self.loaded.len() != count;
        for (name, data) in &snapshot.plugins {
            let request = fingerprint(data);
            let recorded = snapshot.status.as_ref().and_then(|status| status.plugins.get(name));
            // Only the leader has recent questions to try a plugin on, so its refusal holds for all.
            let refusal = recorded.filter(|it| it.request == request && it.outcome == Outcome::Refused);
            let present = self.loaded.get(name).map(|(_, status)| status);
            let is_settled = present.filter(|status| status.request == request).is_some_and(|it| match it.outcome {
                Outcome::Active => refusal.is_none(),
                Outcome::Unavailable => !is_retry,
                _ => true,
            });
            if is_settled {
                continue;
            }
            let last = refusal.or(present).or(recorded).and_then(|status| status.active.clone());
            let attempt = match refusal {
                Some(refusal) => Err(Setback::refused(&refusal.reason)),
                None => self.load(name, data, last.as_ref()).await,
            };
            let (bound, status) = self.settle(name, data, attempt, last).await;
            if present != Some(&status) {
                self.tell(name, &status);
                self.loaded.insert(name.clone(), (bound, status));
                has_changed = true;
            }
        }
        if has_changed {
            self.shared.plugins.send_replace(self.loaded.values().map(|(bound, _)| bound.clone()).collect());
        }
        has_changed
    }

    async fn settle(
        &self,
        name: &str,
        data: &Data,
        attempt: Result<(Bound, ActivePlugin), Setback>,
        last: Option<ActivePlugin>,
    ) -> (Bound, PluginStatus) {
        let (running, Setback { outcome, reason }) = match (attempt, &last) {
            (Ok(running), _) => (Some(running), Setback::new(Outcome::Active, "")),
            (Err(setback), Some(last)) => (self.load(name, &last.declaration, Some(last)).await.ok(), setback),
            (Err(setback), None) => (None, setback),
        };
        let (mut bound, active) = running.map(|(bound, active)| (bound, Some(active))).unwrap_or_else(|| {
            let binding = Declaration::read_binding(data).unwrap_or_default();
            (Bound::new(name.into(), binding, Err(format!("it is not loaded: {reason}"))), None)
        });
        bound.failures = self.shared.metrics.plugin_failures(name);
        (bound, PluginStatus { request: fingerprint(data), outcome, reason, active })
    }

    /// `last` spares the registry, if it came from the same source.
    async fn load(
        &self,
        name: &str,
        data: &Data,
        last: Option<&ActivePlugin>,
    ) -> Result<(Bound, ActivePlugin), Setback> {
        let present = self.loaded.get(name).and_then(|(bound, status)| Some((bound.clone(), status.active.clone()?)));
        if let Some(present) = present.clone().filter(|(_, active)| active.declaration == *data) {
            return Ok(present);
        }
        let Declaration { component, binding } = Declaration::read(data).map_err(Setback::refused)?;
        let known = last.filter(|last| last.declaration.get("component") == data.get("component"));
        let compiled = present.as_ref().and_then(|(bound, _)| bound.plugin.clone().ok());
        let plugin = match compiled.filter(|plugin| known.is_some_and(|known| known.digest == *plugin.digest())) {
            Some(plugin) => plugin,
            None => {
                let stored = match known {
                    Some(known) => self.shared.store.component(&known.digest).await.ok(),
                    None => None,
                };
                let artifact = match stored {
                    Some(artifact) => artifact,
                    None => self.shared.fetch(&component).await.map_err(Setback::unavailable)?,
                };
                off_thread(move || WasmPlugin::compile(&artifact)).await?
            }
        };
        let (name, declaration) = (name.to_owned(), data.clone());
        off_thread(move || {
            plugin.probe(&binding.settings)?;
            present.iter().try_for_each(|(present, _)| present.vet_successor(&plugin, &binding))?;
            let active = ActivePlugin { digest: plugin.digest().clone(), declaration };
            Ok::<_, crate::Problem>((Bound::new(name, binding, Ok(plugin)), active))
        })
        .await
    }

    fn report(&self) {
        let plugins = self.loaded.iter().map(|(name, (_, status))| (name.clone(), status.clone())).collect();
        self.shared.edit(|status| status.plugins = plugins);
    }

    fn tell(&self, name: &str, status: &PluginStatus) {
        let running = status.active.as_ref().map_or("nothing".into(), |active| active.digest.short());
        let (event, news) = match status.outcome {
            Outcome::Active => ("PluginLoaded", format!("is loaded: {running}")),
            Outcome::Unavailable => {
                ("PluginUnavailable", format!("is unavailable, and {running} runs: {}", status.reason))
            }
            _ => ("PluginRefused", format!("is refused, and {running} runs: {}", status.reason)),
        };
        let warning = status.outcome != Outcome::Active;
        self.shared.tell(&format!("{PLUGIN_PREFIX}{name}"), warning, event, format!("Plugin {name} {news}"));
    }
}
