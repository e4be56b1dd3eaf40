//! The per-user folder of installed tools, which all checkouts share.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

pub struct Cache(PathBuf);

impl Cache {
    /// `jobwright` in `XDG_CACHE_HOME`, or else in the platform's cache folder.
    pub fn of_user() -> Result<Self> {
        let platform = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        let base = env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute())
            .or_else(|| Some(env::home_dir()?.join(platform)))
            .context("there is no home folder to install tools in\n  help: set XDG_CACHE_HOME")?;
        Ok(Self::at(base.join("jobwright")))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// The folder of a tool whose installation ran to its end.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let folder = self.0.join(name);
        (self.receipt(name).exists() && folder.is_dir()).then_some(folder)
    }

    /// The folder of a tool, which `install` creates if need be. What an interrupted attempt left is discarded.
    pub fn ensure(&self, name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let cannot_write = || format!("cannot write to {}\n  help: set XDG_CACHE_HOME", self.0.display());
        fs::create_dir_all(&self.0).with_context(cannot_write)?;
        let lock = File::create(self.0.join(format!("{name}.lock"))).with_context(cannot_write)?;
        lock.lock()?;
        if let Some(folder) = self.find(name) {
            return Ok(folder);
        }
        // In place, with a receipt, because a conda environment does not survive being renamed.
        let folder = self.0.join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder).with_context(cannot_write)?;
        }
        if self.receipt(name).exists() {
            fs::remove_file(self.receipt(name)).with_context(cannot_write)?;
        }
        install(&folder)?;
        File::create(self.receipt(name)).with_context(cannot_write)?;
        Ok(folder)
    }

    fn receipt(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.installed"))
    }
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[test]
    fn an_interrupted_installation_is_redone_and_a_whole_one_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().into());
        let interrupted = cache.ensure("tool", |folder| {
            fs::create_dir_all(folder.join("half"))?;
            bail!("interrupted")
        });
        assert!(interrupted.is_err());
        assert_eq!(cache.find("tool"), None);

        let installed = cache.ensure("tool", |folder| Ok(fs::create_dir(folder)?)).unwrap();
        assert!(!installed.join("half").exists());
        assert_eq!(cache.ensure("tool", |_| bail!("installed twice")).unwrap(), installed);
    }
}
