//! Builds, tests and demonstrates Jobwright: `cargo xtask --help`.

fn main() {}
