//! Child processes and scratch folders that do not outlive us, however we end.
//!
//! Destructors do not run after Ctrl-C or `kill -9`, nor for statics. So each has a watchdog: a shell that waits
//! on a pipe from us, and cleans up when the pipe closes.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
};

use anyhow::{Context, Result, bail};
pub use nix::sys::signal::Signal;
use nix::{sys::signal::kill, unistd::Pid};
use tempfile::TempDir;

use crate::wait::eventually;

/// Dropping it calls the clean-up off.
struct Watchdog(Child);

impl Watchdog {
    fn new(clean_up: &str, argument: impl AsRef<OsStr>) -> Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("read -r _ || {{ {clean_up}; }}"), "watchdog"]).arg(argument);
        // In a group of its own, it survives the Ctrl-C that ends us.
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(Self(shell.spawn().context("cannot start sh")?))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(mut pipe) = self.0.stdin.take() {
            let _ = pipe.write_all(b"\n");
        }
        let _ = self.0.wait();
    }
}

/// A running program whose output goes to a file. Dropping it is `kill -9`.
pub struct Process {
    name: String,
    log: PathBuf,
    child: Child,
    /// Gone once the child is reaped, when its id may pass to another process.
    watchdog: Option<Watchdog>,
}

impl Process {
    pub fn spawn(command: &mut Command, log: PathBuf) -> Result<Self> {
        let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = File::create(&log).with_context(|| format!("cannot create {}", log.display()))?;
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).process_group(0);
        let child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let mut process = Self { name, log, child, watchdog: None };
        process.watchdog = Some(Watchdog::new(r#"kill -9 "$1""#, process.id().to_string())?);
        Ok(process)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        self.check_running()?;
        Ok(kill(Pid::from_raw(self.id().try_into()?), signal)?)
    }

    /// All that it has printed so far, on both streams.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Its last lines, for an error message.
    pub fn last_words(&self) -> String {
        let output = self.output();
        let lines: Vec<_> = output.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }

    pub fn check_running(&mut self) -> Result<()> {
        match self.status()? {
            Some(status) => bail!("{} has ended ({status}):\n{}", self.name, self.last_words()),
            None => Ok(()),
        }
    }

    pub async fn wait_for_exit(&mut self) -> Result<ExitStatus> {
        eventually(&format!("{} to end", self.name), async || self.status()).await
    }

    pub async fn wait_for_output(&mut self, text: &str) -> Result<()> {
        let what = format!("{} to print {text:?}", self.name);
        let printed = eventually(&what, async || {
            let running = self.check_running();
            if self.output().contains(text) { Ok(Some(())) } else { running.map(|()| None) }
        });
        printed.await.with_context(|| format!("it printed:\n{}", self.last_words()))
    }

    fn status(&mut self) -> Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        if status.is_some() {
            self.watchdog = None;
        }
        Ok(status)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.watchdog = None;
        let _ = self.child.wait();
    }
}

/// A temporary folder.
pub struct Scratch {
    folder: TempDir,
    _watchdog: Watchdog,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("jobwright-").context("cannot create a temporary folder")?;
        // The pause lets the other watchdogs end whatever still writes here.
        let watchdog = Watchdog::new(r#"sleep 1; rm -rf "$1""#, folder.path())?;
        Ok(Self { folder, _watchdog: watchdog })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
