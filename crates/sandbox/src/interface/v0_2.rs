//! Version 0.2 of the core's interface, which is the present one.

use jobwright_wit as ours;

use self::generated::exports::jobwright::core::decide as theirs;
use super::convert::{Convert, bindings, records, variants};

#[allow(unsafe_code, reason = "generated from the canonical ABI")]
mod generated {
    wasmtime::component::bindgen!({ path: "core.wit", world: "core" });
}

bindings!(generated: ours, theirs);

records! { ours => theirs:
    Plugin { name, on_failure, hooks }
    Child {
        name, uid, resource_version, created, deleting, scheduled_for, manual, managed_by, suspended, started,
        completed, active, terminating, conditions, false_conditions, failures, extensions
    }
    CronjobInput { context, cronjob, children, departed, scheduled_before, extensions }
}

variants! { ours => theirs:
    Duty { Run, Observe, Expire, Gate, Advise }
}

records! { theirs => ours:
    WaitingChange { uid, resource_version, waiting, reason, message, since }
}

variants! { theirs => ours:
    Action {
        WriteStatus(write), CreatePod(pod), AdoptPod(uid), DisownPod(uid), StopPod(stop), DeletePod(deletion),
        RemoveFinalizer(uid), CreateJob(job), DeleteJob(uid), SaveLogs(save), ShelveLogs(shelf), Emit(event),
        SetWaiting(change)
    }
}
