//! A log that is being followed until its container ends.

use jobwright_wit::Action;

use crate::archive::Archive;
use crate::object_ref::ObjectRef;

/// A request for a log that is answered when the container has ended.
pub struct LogFollower {
    pub job: ObjectRef,
    pub action: Action,
    pub archive: Archive,
}
