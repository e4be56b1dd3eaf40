//! What the driver has to tell the operator.

use jobwright_wit::ActionKind;

use crate::guard::Violation;
use crate::object_ref::ObjectRef;
use crate::sandbox::CoreError;

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// Every watched resource has been listed, and planning begins.
    Ready,
    /// From now on, watch only the pods that have [`crate::JOB_POD_LABEL`]. Lists must still have every pod.
    PodWatchNarrowed,
    /// List the pods again, and then watch all of them, because of this Job or pod. The hourly list has no cause.
    PodWatchWidened { cause: Option<ObjectRef> },
    /// This Job or pod keeps the watch from being narrowed.
    PodWatchStaysWide { cause: ObjectRef },
    /// An action went through. `target` names the object it touched.
    Acted { object: ObjectRef, action: ActionKind, target: String },
    /// An event was raised on the object. It may yet be merged with its repeats, or dropped.
    Event { object: ObjectRef, warning: bool, reason: String, message: String },
    /// An action failed, and will be tried again. `code` is 0 if no reply came.
    ActionFailed { object: ObjectRef, action: ActionKind, code: u16, message: String },
    /// A CronJob's history could not be written, and will be tried again. `code` is 0 if no reply came.
    HistoryNotSaved { object: ObjectRef, code: u16, message: String },
    /// The core gave no plan. The object is retried with backoff.
    CoreFailed { object: ObjectRef, error: CoreError },
    /// The guard refused the core's plan. The object is retried with backoff.
    PlanRefused { object: ObjectRef, violation: Violation },
    /// An object could not be decoded. `what` names it as well as can be.
    Unreadable { what: String, error: String },
}
