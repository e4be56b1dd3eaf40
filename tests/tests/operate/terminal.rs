//! An administrator at a terminal in the checkout.

use std::process::Command;

use anyhow::Result;
use jobwright_tests::{
    control_plane::ControlPlane,
    credentials::ADMIN,
    process::Scratch,
    programs::{self, checkout},
};

use crate::rig::expect;

pub struct Terminal<'a> {
    pub plane: &'a ControlPlane,
    home: Scratch,
}

impl<'a> Terminal<'a> {
    pub fn new(plane: &'a ControlPlane) -> Result<Self> {
        Ok(Self { plane, home: Scratch::new()? })
    }

    pub fn command(&self, line: &str) -> Result<Command> {
        let mut words = line.split_whitespace();
        let mut command = match words.next().unwrap_or_default() {
            "jobwright" => programs::jobwright()?,
            "kubectl" => Command::new(programs::kubernetes("kubectl")?),
            program => Command::new(program),
        };
        command.args(words).current_dir(checkout()).env("HOME", self.home.path()).env("NO_PROXY", "127.0.0.1");
        command.env("KUBECONFIG", self.plane.kubeconfig(ADMIN)?);
        Ok(command)
    }

    pub fn run(&self, line: &str) -> Result<String> {
        expect(0, &mut self.command(line)?)
    }
}
