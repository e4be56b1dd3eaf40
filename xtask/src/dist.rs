//! What is shipped: the release archive, and the manifests.

mod archive;
pub mod debian;
mod manifests;
mod tools;

pub use archive::{Args, run};
pub use manifests::{Args as ManifestArgs, run as manifests};
pub use tools::tools;
