//! The tasks that test, demonstrate and measure. Each first installs and builds what it needs.

use std::env;
use std::process::Command;

use anyhow::Result;

use crate::control_plane::{self, ASSETS};
use crate::{dist, embedded, node, playground, plugins, program, workspace};

/// Always the whole workspace, so that each dependency is compiled with one set of features.
fn cargo(task: &str, arguments: &[&str]) -> Command {
    let mut cargo = workspace::cargo();
    cargo.args([task, "--workspace", "--locked"]).args(arguments);
    cargo
}

pub fn lint() -> Result<()> {
    program::run(workspace::cargo().args(["fmt", "--all", "--check"]))?;
    program::run(&mut cargo("clippy", &["--all-targets", "--", "--deny", "warnings"]))?;
    playground::lint()
}

/// `filter` is passed to `cargo test`. With none, the browser tests and the demo run too.
pub fn test(kubernetes: Option<&str>, sudo: bool, filter: &[String]) -> Result<()> {
    let assets = kubernetes.map_or_else(control_plane::find, control_plane::install_for_tests)?;
    embedded::refresh()?;
    plugins::build()?;
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([dist::tools()?, plugins::tools()?].into_iter().chain(env::split_paths(&path)))?;
    program::run(&mut cargo("build", &["--profile", "test", "--bins"]))?;

    let mut tests = cargo("test", &["--no-fail-fast"]);
    tests.args(filter).env(ASSETS, &assets).env("PATH", path).envs(sudo.then_some(("JOBWRIGHT_NODE_SUDO", "true")));
    let can_run_node = cfg!(target_os = "linux") && (sudo || node::is_allowed());
    if can_run_node && selects_node(filter) {
        node::prepare(&mut tests)?;
    }
    program::run(&mut tests)?;
    if filter.is_empty() {
        playground::test()?;
        program::run(Command::new(workspace::built("debug/demo")).env(ASSETS, assets))?;
    }
    // The node's tests have said why, but many screens ago.
    if !can_run_node && selects_node(filter) {
        eprintln!(
            "warning: the tests on a real node did not run\n  help: on Linux, run `cargo xtask test --sudo --test node`"
        );
    }
    Ok(())
}

/// Whether `cargo test` may start the node's test binary when it is given these arguments.
fn selects_node(filter: &[String]) -> bool {
    let has = |word: &str| filter.iter().any(|argument| argument == word);
    has("node") || has("--tests") || has("--all-targets") || !(has("--test") || has("--lib"))
}

pub fn demo(keep: bool) -> Result<()> {
    let assets = control_plane::find()?;
    embedded::refresh()?;
    plugins::build_example_core()?;
    eprintln!("Building jobwright. The first time, that takes some minutes.");
    program::run(&mut cargo("build", &["--bin", "jobwright", "--bin", "demo"]))?;
    program::run(Command::new(workspace::built("debug/demo")).args(keep.then_some("--keep")).env(ASSETS, assets))
}

pub fn soak(first: u64, count: u64) -> Result<()> {
    let mut cargo = workspace::cargo();
    cargo.args(["run", "--locked", "--release", "--package", "jobwright-sim", "--example", "soak", "--"]);
    program::run(cargo.args([first, count].map(|number| number.to_string())))
}

pub fn bench(arguments: &[String]) -> Result<()> {
    let assets = control_plane::find()?;
    embedded::refresh()?;
    plugins::build()?;
    program::run(&mut cargo("build", &["--profile", "shipped", "--bin", "jobwright", "--bin", "bench"]))?;
    let mut bench = Command::new(workspace::built("shipped/bench"));
    program::run(bench.args(arguments).env(ASSETS, assets).env("JOBWRIGHT_BIN", workspace::built("shipped/jobwright")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_node_is_prepared_unless_its_tests_are_left_out() {
        let selects = |filter: &str| selects_node(&filter.split_whitespace().map(String::from).collect::<Vec<_>>());
        for filter in ["", "chart::", "--test node", "--lib --tests", "--lib --all-targets"] {
            assert!(selects(filter), "{filter}");
        }
        for filter in ["--lib", "--test scenarios simulator/"] {
            assert!(!selects(filter), "{filter}");
        }
    }
}
