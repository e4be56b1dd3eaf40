//! Jobwright's control loop, without I/O.
//!
//! The [`Driver`] has no sockets and no clock. Whoever embeds it (the host, the simulator) feeds it with the
//! `handle_*` methods and drains it with the `poll_*` methods:
//!
//! ```text
//! loop {
//!     handle_watch(..) and handle_reply(..) for whatever has arrived
//!     while driver.step(now, core, plugins) { driver.charge_step(how long it took) }
//!     while let Some(request) = driver.poll_request(now) { send it }
//!     while let Some(notice) = driver.poll_notice() { log it }
//!     sleep until something arrives, or driver.poll_timeout(now)
//! }
//! ```
//!
//! It knows ownership, how pods and Jobs are built from their templates, and the bounds of the [`guard`].
//! It knows no policy: every decision is the [`Core`]'s.

mod adoption;
mod api;
mod archive;
mod attach;
mod budget;
mod cache;
pub mod conditions;
mod config;
pub mod dossier;
mod driver;
mod events;
mod fair_queue;
mod groups;
pub mod guard;
pub mod history;
pub mod kept_logs;
mod neighbours;
mod node_log;
mod notice;
mod object_ref;
mod pass;
pub mod plugin_findings;
mod recent;
mod record_routing;
mod records;
mod related;
mod requests;
mod run_after;
mod sandbox;
mod snapshot;
mod task;
mod window;
mod work_queue;

pub use api::{PatchKind, Refusal, Reply, Request, RequestId, Resource, Revision, Verb, WatchEvent};
pub use attach::attach_histories;
pub use cache::{AdoptionScope, trimmed};
pub use config::Config;
pub use driver::{Driver, JOB_POD_LABEL};
pub use node_log::NodeLog;
pub use notice::Notice;
pub use object_ref::{Kind, ObjectRef};
pub use sandbox::{Call, Core, CoreError, NoPlugins, Plugins};
