//! The bindings of `engine.wit`. They use the contract's own types, so nothing is converted on the way.

#![allow(unsafe_code, clippy::all, clippy::unwrap_used, reason = "generated from the canonical ABI")]

wit_bindgen::generate!({
    path: ["core.wit", "policy.wit", "engine.wit"],
    world: "jobwright:playground/engine",
    generate_all,
    with: {
        "jobwright:core/decide@0.1.0/entry": jobwright_wit::Entry,
        "jobwright:core/decide@0.1.0/mode": jobwright_wit::Mode,
        "jobwright:core/decide@0.1.0/duty": jobwright_wit::Duty,
        "jobwright:core/decide@0.1.0/context": jobwright_wit::Context,
        "jobwright:core/decide@0.1.0/plugin": jobwright_wit::Plugin,
        "jobwright:core/decide@0.1.0/failure": jobwright_wit::Failure,
        "jobwright:core/decide@0.1.0/subject": jobwright_wit::Subject,
        "jobwright:core/decide@0.1.0/claim": jobwright_wit::Claim,
        "jobwright:core/decide@0.1.0/phase": jobwright_wit::Phase,
        "jobwright:core/decide@0.1.0/deletion": jobwright_wit::Deletion,
        "jobwright:core/decide@0.1.0/pod": jobwright_wit::Pod,
        "jobwright:core/decide@0.1.0/parent": jobwright_wit::Parent,
        "jobwright:core/decide@0.1.0/job-input": jobwright_wit::JobInput,
        "jobwright:core/decide@0.1.0/condition": jobwright_wit::Condition,
        "jobwright:core/decide@0.1.0/child": jobwright_wit::Child,
        "jobwright:core/decide@0.1.0/cronjob-input": jobwright_wit::CronjobInput,
        "jobwright:core/decide@0.1.0/orphan-input": jobwright_wit::OrphanInput,
        "jobwright:core/decide@0.1.0/owner": jobwright_wit::Owner,
        "jobwright:core/decide@0.1.0/question": jobwright_wit::Question,
        "jobwright:core/decide@0.1.0/verdict-query": jobwright_wit::VerdictQuery,
        "jobwright:core/decide@0.1.0/finding": jobwright_wit::Finding,
        "jobwright:core/decide@0.1.0/answer": jobwright_wit::Answer,
        "jobwright:core/decide@0.1.0/annotation-change": jobwright_wit::AnnotationChange,
        "jobwright:core/decide@0.1.0/status-write": jobwright_wit::StatusWrite,
        "jobwright:core/decide@0.1.0/new-pod": jobwright_wit::NewPod,
        "jobwright:core/decide@0.1.0/pod-stop": jobwright_wit::PodStop,
        "jobwright:core/decide@0.1.0/pod-deletion": jobwright_wit::PodDeletion,
        "jobwright:core/decide@0.1.0/new-job": jobwright_wit::NewJob,
        "jobwright:core/decide@0.1.0/log-source": jobwright_wit::LogSource,
        "jobwright:core/decide@0.1.0/log-save": jobwright_wit::LogSave,
        "jobwright:core/decide@0.1.0/shelf": jobwright_wit::Shelf,
        "jobwright:core/decide@0.1.0/event": jobwright_wit::Event,
        "jobwright:core/decide@0.1.0/action": jobwright_wit::Action,
        "jobwright:core/decide@0.1.0/urgency": jobwright_wit::Urgency,
        "jobwright:core/decide@0.1.0/stage": jobwright_wit::Stage,
        "jobwright:core/decide@0.1.0/plan": jobwright_wit::Plan,
        "jobwright:core/decide@0.1.0/decision": jobwright_wit::Decision,
        "jobwright:core/decide@0.1.0/explain-input": jobwright_wit::ExplainInput,
        "jobwright:policy/hooks@0.1.0/entry": jobwright_wit::policy::Entry,
        "jobwright:policy/hooks@0.1.0/metadata": jobwright_wit::policy::Metadata,
        "jobwright:policy/hooks@0.1.0/outcome": jobwright_wit::policy::Outcome,
        "jobwright:policy/hooks@0.1.0/run": jobwright_wit::policy::Run,
        "jobwright:policy/hooks@0.1.0/slot-input": jobwright_wit::policy::SlotInput,
        "jobwright:policy/hooks@0.1.0/deferral": jobwright_wit::policy::Deferral,
        "jobwright:policy/hooks@0.1.0/slot-verdict": jobwright_wit::policy::SlotVerdict,
        "jobwright:policy/hooks@0.1.0/container-exit": jobwright_wit::policy::ContainerExit,
        "jobwright:policy/hooks@0.1.0/pod-input": jobwright_wit::policy::PodInput,
        "jobwright:policy/hooks@0.1.0/pod-action": jobwright_wit::policy::PodAction,
        "jobwright:policy/hooks@0.1.0/pod-verdict": jobwright_wit::policy::PodVerdict,
    },
});

pub struct Engine;

impl Guest for Engine {
    fn answer(request: String) -> String {
        crate::answer(&request)
    }
}

#[cfg(target_arch = "wasm32")]
export!(Engine);
