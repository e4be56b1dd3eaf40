//! The released interfaces and the fixtures never change.

use std::fs;
use std::path::Path;

use anyhow::Result;
use jobwright_sandbox::Digest;
use jobwright_tests::process::Scratch;
use jobwright_tests::programs::{self, checkout};

use crate::fixture;

const CORE_WIT: &str = "2a56a0c87bd62050cda71fb2e17bde25d4bbf4e7dde1500f13efb347e3181a80";
const POLICY_WIT: &str = "7748cdd0977cb9878ee1768972296e6107d06bc62dc52f799f6bda6ac1fd2ef0";
const FIXTURES: &str = "4f302dc6a619ec6a403b66038f0674b4cb2fb85de5823543036da66b513a08af";

#[test]
fn the_released_interfaces_are_unchanged_copies() -> Result<()> {
    for (name, digest) in [("core-0.1.0.wit", CORE_WIT), ("policy-0.1.0.wit", POLICY_WIT)] {
        let path = checkout().join("wit/released").join(name);
        assert!(!path.is_symlink(), "{name} is a link, so it pins nothing");
        assert_eq!(Digest::of(&fs::read(path)?).hex(), digest, "{name} is released: add a new version beside it");
    }
    Ok(())
}

#[test]
fn a_new_plugin_project_gets_the_present_interface() -> Result<()> {
    let scratch = Scratch::new()?;
    let made = programs::jobwright()?.current_dir(scratch.path()).args(["plugin", "new", "mine"]).output()?;
    assert!(made.status.success(), "{made:?}");
    assert_eq!(fs::read(scratch.path().join("mine/wit/policy.wit"))?, fs::read(checkout().join("wit/policy.wit"))?);
    Ok(())
}

#[test]
fn the_fixtures_are_unchanged() -> Result<()> {
    let mut digests = digests_under(&fixture(""))?;
    digests.sort();
    assert_eq!(Digest::of(digests.concat().as_bytes()).hex(), FIXTURES, "users have these files too: fix the code");
    Ok(())
}

fn digests_under(folder: &Path) -> Result<Vec<String>> {
    let mut digests = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            digests.extend(digests_under(&path)?);
        } else if !path.ends_with("README.md") {
            digests.push(Digest::of(&fs::read(path)?).hex().into());
        }
    }
    Ok(digests)
}
