//! The guard.
use crate::Call;
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("violation")]
pub struct Violation;
/// A pure function of the call and the decision.
pub fn check(_call: &Call, _decision: &jobwright_wit::Decision) -> Result<(), Violation> { Err(Violation) }
