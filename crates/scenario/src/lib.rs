//! Jobwright's scenario format: manifests, scripted pods, timed actions and expectations.
//!
//! A [`Scenario`] is read from [`Source`]s, and a [`Director`] plays it. The director has no I/O and no clock: it
//! is shown objects, and gives [`Command`]s. So the simulator and the tests on a real control plane play a file
//! with the same code. `docs/scenarios.md` describes the format.

mod checks;
mod command;
mod director;
pub mod dump;
mod error;
mod file;
pub mod format;
pub mod generate;
pub mod history;
pub mod json;
mod limits;
mod load;
pub mod manifest;
mod nodes;
pub mod outcome;
mod pattern;
mod placeholders;
mod saved;
mod setting;
mod slips;
mod step_validation;
mod steps;

pub use command::{Address, Command, Order};
pub use director::Director;
pub use error::{Error, Place, nearest};
pub use file::{Document, Origin, Source};
pub use limits::MAX_SIZE;
pub use load::{DEFAULT_LENGTH, Scenario};
pub use nodes::{FollowId, Forecast, LogQuery, RunBehaviour};
pub use saved::{Saved, View};
pub use setting::Setting;
