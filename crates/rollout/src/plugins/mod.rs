//! Policy plugins: which objects each is bound to, and asking it in the sandbox.

mod arguments;
mod binding;
mod bindings;
mod bound;
pub mod bundled;
mod wasm;

pub use arguments::{Argument, from_arguments};
pub use binding::{Binding, Namespaces, check_name, parse_fallbacks, parse_setting};
pub use bindings::Bindings;
pub use bound::Bound;
pub use wasm::{Failure, WasmPlugin};
