//! The plugins that are inside the binary. `cargo xtask core` builds them from `plugins/`.

use std::path::Path;

use jobwright_sandbox::Artifact;
use jobwright_terminal::Problem;

const BUNDLED: [(&str, &[u8]); 3] = [
    ("blackout", include_bytes!("../../bundled/blackout.wasm.gz")),
    ("circuit-breaker", include_bytes!("../../bundled/circuit-breaker.wasm.gz")),
    ("failure-by-reason", include_bytes!("../../bundled/failure-by-reason.wasm.gz")),
];

/// The plugin in this file, which is looked for from `folder`, or else the bundled one of this name.
pub fn read(folder: &Path, argument: &str) -> anyhow::Result<Artifact> {
    let file = folder.join(argument);
    if file.is_file() || argument.contains(['.', '/']) {
        return Artifact::read(&file);
    }
    let Some((_, bytes)) = BUNDLED.iter().find(|(name, _)| *name == argument) else {
        let names = BUNDLED.map(|(name, _)| name).join(", ");
        let problem = Problem::new(format!("{argument:?} is neither a file nor a bundled plugin"));
        return Err(problem.help(format!("the bundled plugins are {names}")).into());
    };
    Ok(Artifact::new(bytes)?)
}

#[cfg(test)]
mod tests {
    use jobwright_wit::policy::dispatch::Settings;

    use super::*;
    use crate::plugins::WasmPlugin;

    #[test]
    fn each_bundled_plugin_loads_with_only_its_own_hook() -> anyhow::Result<()> {
        assert_eq!(BUNDLED.map(|(name, _)| name), jobwright_wit::lint::BUNDLED_PLUGINS);
        for ((name, _), hook) in BUNDLED.into_iter().zip(["slot", "slot", "pod"]) {
            let plugin = WasmPlugin::compile(&read(Path::new(""), name)?)?;
            plugin.smoke_test(&Settings::new())?;
            assert_eq!((plugin.interface(), plugin.hooks()), ("0.2.0", vec![hook.to_owned()]));
        }
        Ok(())
    }
}
