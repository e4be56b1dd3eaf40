//! Finds and runs other programs, with errors that name them.

use std::{env, path::PathBuf, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

pub fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Runs a program on our terminal.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed ({status})", describe(command));
    Ok(())
}

/// Runs a program for what it prints. Its complaints are shown only if it fails.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start `{}`", describe(command)))?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{}` failed ({}):\n{}", describe(command), output.status, complaints.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Like [`read`], for a program that keeps the user waiting.
pub fn read_patiently(doing: &str, command: &mut Command) -> Result<String> {
    eprintln!("{doing}");
    let spinner = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("  {spinner} {elapsed}")?);
    spinner.enable_steady_tick(Duration::from_millis(120));
    let output = read(command);
    spinner.finish_and_clear();
    output
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
