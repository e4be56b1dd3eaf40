//! `node-lost`: a pod that seems to run, on a node that has stopped reporting.

use crate::explain::PATIENCE;
use crate::explain::diagnosis::{Diagnosis, run};
use crate::explain::job::case::{Case, likewise};
use crate::explain::world::NodeState;

pub fn check(case: &Case) -> Option<Diagnosis> {
    let lost = case.under_way().filter_map(|(_, pod)| {
        let name = pod.spec.node_name.as_deref()?;
        let NodeState::Present(node) = case.world.node(name) else { return None };
        let since = node.unready()?.last_transition_time?.instant();
        case.clock.is_past(since, PATIENCE).then_some((pod, name, since))
    });
    let lost: Vec<_> = lost.collect();
    let (pod, node, since) = lost.first()?;
    let clause = format!("pod {} is on node {node}, which has been down for {}", pod.name(), case.clock.since(*since));
    Some(
        Diagnosis::problem("node-lost", clause)
            .evidence(
                ["The pod's status is the last that the node reported. By default it is evicted after 5m.".into()],
            )
            .evidence(likewise(lost.len()))
            .fixes([run("Look at the node", case.commands.cluster(&["describe", &format!("node/{node}")]))]),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::explain::scene::Scene;

    #[test]
    fn a_running_pod_is_doubted_when_its_node_is_down() {
        let scene = Scene::job(json!({})).pod("work-a", json!({})).node("Unknown");
        scene.check("node-lost", "Problem, Proven: Pod work-a is on node node-1, which has been down for 6m40s.");
    }
}
