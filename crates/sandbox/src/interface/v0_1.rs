//! Version 0.1 of the core's interface, from its frozen copy. It has no start gate.

use jobwright_wit as ours;

use self::generated::exports::jobwright::core::decide as theirs;
use super::convert::{Convert, bindings, records, variants};

#[allow(unsafe_code, reason = "generated from the canonical ABI")]
mod generated {
    wasmtime::component::bindgen!({ path: "core-0.1.0.wit", world: "core" });
}

bindings!(generated: ours, theirs);

impl Convert<theirs::Duty> for ours::Duty {
    fn convert(&self) -> theirs::Duty {
        match self {
            Self::Run => theirs::Duty::Run,
            Self::Observe | Self::Gate => theirs::Duty::Observe,
            // Outside `replace` mode, which is where `advise` occurs, a core has nothing to expire.
            Self::Expire | Self::Advise => theirs::Duty::Expire,
        }
    }
}

records! { ours => theirs:
    Plugin { name, on_failure; hooks }
    Child {
        name, uid, resource_version, created, deleting, scheduled_for, manual, managed_by, suspended, started,
        completed, active, terminating, conditions, failures, extensions; false_conditions
    }
    CronjobInput { context, cronjob, children, departed, extensions; scheduled_before }
}

variants! { theirs => ours:
    Action {
        WriteStatus(write), CreatePod(pod), AdoptPod(uid), DisownPod(uid), StopPod(stop), DeletePod(deletion),
        RemoveFinalizer(uid), CreateJob(job), DeleteJob(uid), SaveLogs(save), ShelveLogs(shelf), Emit(event)
    }
}
