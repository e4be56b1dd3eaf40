//! The loaded plugins, as the driver sees them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jobwright_driver::{ObjectRef, Plugins};
use jobwright_wit::{Plugin, VerdictQuery, names};
use prometheus_client::metrics::counter::Counter;

use super::{Binding, Failure, WasmPlugin};
use crate::Problem;
use crate::sandbox::Fault;

/// How many plugins an object may add by annotation.
const MOST_NAMED: usize = 16;
const QUESTIONS_KEPT: usize = 32;
const LONGEST_QUESTION_KEPT: usize = 16 << 10;
/// Running into a limit takes long, so the object is spared the plugin for a while. So is its namespace, after a few.
const REST: Duration = Duration::from_secs(10);
const OVERRUNS_IN_A_NAMESPACE: usize = 3;

/// A plugin and its binding. Clones share their history.
#[derive(Clone)]
pub struct Bound {
    pub name: String,
    pub binding: Binding,
    /// Or why it is missing.
    pub plugin: Result<WasmPlugin, String>,
    /// Counts the questions that got no verdict.
    pub failures: Counter,
    history: Arc<Mutex<History>>,
}

#[derive(Default)]
struct History {
    answered: VecDeque<VerdictQuery>,
    overruns: Vec<(Instant, ObjectRef, Failure)>,
}

impl Bound {
    pub fn new(name: String, binding: Binding, plugin: Result<WasmPlugin, String>) -> Self {
        Self { name, binding, plugin, failures: Counter::default(), history: Arc::default() }
    }

    /// Fails unless `next` answers the questions that this one has answered lately.
    pub fn vet_successor(&self, next: &WasmPlugin, binding: &Binding) -> Result<(), Problem> {
        let answered = self.history().answered.clone();
        answered.iter().try_for_each(|query| {
            next.ask(&binding.settings, query).map(drop).map_err(|cause| {
                Problem::new(format!("the plugin fails on a recent {} that was answered before: {cause}", query.hook))
            })
        })
    }

    fn ask(&self, object: &ObjectRef, query: &VerdictQuery) -> Result<String, String> {
        let plugin = self.plugin.as_ref()?;
        if let Some(failure) = self.history().reason_to_rest(object) {
            return Err(failure.to_string());
        }
        let verdict = plugin.ask(&self.binding.settings, query);
        self.history().note(object, query, &verdict);
        verdict.map_err(|failure| failure.to_string())
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl History {
    fn reason_to_rest(&mut self, object: &ObjectRef) -> Option<&Failure> {
        self.overruns.retain(|(at, ..)| at.elapsed() < REST);
        let mut nearby = self.overruns.iter().filter(|(_, other, _)| other.namespace == object.namespace);
        let overrun = nearby.clone().find(|(_, other, _)| other == object);
        overrun.or_else(|| nearby.nth(OVERRUNS_IN_A_NAMESPACE - 1)).map(|(.., failure)| failure)
    }

    fn note(&mut self, object: &ObjectRef, query: &VerdictQuery, verdict: &Result<String, Failure>) {
        match verdict {
            Ok(_) if query.input.len() <= LONGEST_QUESTION_KEPT => {
                self.answered.truncate(QUESTIONS_KEPT - 1);
                self.answered.push_front(query.clone());
            }
            Err(failure @ Failure::Fault(Fault::Exhausted(_))) => {
                self.overruns.push((Instant::now(), object.clone(), failure.clone()));
            }
            _ => {}
        }
    }
}

/// Plugins, in the order in which they are asked.
#[derive(Clone, Default)]
pub struct Bindings(Arc<[Bound]>);

impl Bindings {
    pub fn get(&self, name: &str) -> Option<&Bound> {
        self.0.iter().find(|bound| bound.name == name)
    }
}

impl FromIterator<Bound> for Bindings {
    fn from_iter<I: IntoIterator<Item = Bound>>(plugins: I) -> Self {
        Self(plugins.into_iter().collect())
    }
}

impl Plugins for Bindings {
    fn bound(
        &self,
        object: &ObjectRef,
        labels: &BTreeMap<String, String>,
        annotations: &BTreeMap<String, String>,
    ) -> Vec<Plugin> {
        let covering = self.0.iter().filter(|bound| bound.binding.covers(&object.namespace, labels));
        let named = annotations.get(names::PLUGINS).into_iter().flat_map(|names| names.split(',')).map(str::trim);
        let named = named.filter(|name| !name.is_empty()).take(MOST_NAMED);
        let mut plugins: Vec<Plugin> = Vec::new();
        for name in covering.map(|bound| bound.name.as_str()).chain(named) {
            // One character more than any name has: it stays unknown, and fits in a record.
            let name: String = name.chars().take(64).collect();
            if !plugins.iter().any(|plugin| plugin.name == name) {
                let on_failure = self.get(&name).and_then(|bound| bound.binding.on_failure.clone());
                plugins.push(Plugin { name, on_failure });
            }
        }
        plugins
    }

    fn ask(&mut self, object: &ObjectRef, query: &VerdictQuery) -> Result<String, String> {
        let bound = self.get(&query.plugin).ok_or("it is not loaded")?;
        bound.ask(object, query).inspect_err(|_| {
            bound.failures.inc();
        })
    }
}

#[cfg(test)]
mod tests {
    use jobwright_driver::Kind;

    use super::*;

    fn bound_in(namespace: &str, tier: &str, named: &str) -> Vec<String> {
        let binding = |name: &str, namespaces: &str, selector: &str| {
            let (namespaces, selector) = (namespaces.parse().ok(), selector.parse().ok());
            Bound::new(name.into(), Binding { namespaces, selector, ..Binding::default() }, Err("missing".into()))
        };
        let all = [binding("all", "*", ""), binding("both", "a,b", "tier=batch"), binding("spare", "", "")];
        let object = ObjectRef { kind: Kind::Job, namespace: namespace.into(), name: "j".into(), uid: "u".into() };
        let (labels, annotations) = ([("tier".into(), tier.into())], [(names::PLUGINS.into(), named.into())]);
        let plugins = Bindings::from_iter(all).bound(&object, &labels.into(), &annotations.into());
        plugins.into_iter().map(|plugin| plugin.name).collect()
    }

    #[test]
    fn namespaces_and_selector_must_both_hold() {
        assert_eq!(bound_in("a", "batch", ""), ["all", "both"]);
        assert_eq!(bound_in("a", "web", ""), ["all"]);
        assert_eq!(bound_in("c", "batch", ""), ["all"]);
    }

    #[test]
    fn an_object_adds_plugins_after_those_bound_to_it_even_missing_ones() {
        assert_eq!(bound_in("c", "web", "typo, spare,all"), ["all", "typo", "spare"]);
    }
}
