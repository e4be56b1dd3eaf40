//! How components are compiled. The build script reads this file too: code runs only under the settings that made it.

use wasmtime::Config;

/// With the optimising compiler, and no count of fuel.
pub fn common() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
    config
}
