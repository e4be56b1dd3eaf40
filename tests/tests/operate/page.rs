//! Following a section of `docs/recipes.md` as its reader would.
//!
//! | Block | Is |
//! |---|---|
//! | `yaml` | A file, which a comment on its first line names |
//! | `console` | Commands after `$ `, each with its output. `# exits with N` gives a code other than 0. |
//! | `text` | A message that the reader receives |
//!
//! Output must be all that the page shows, but for white space. `…` stands for any text, and so does showing none.

use std::{collections::VecDeque, env, fs, os::unix::fs::symlink, path::PathBuf, process::Stdio, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use jobwright_tests::{
    process::Scratch,
    programs::{self, checkout},
    wait::{PATIENCE, eventually},
};
use tokio::{
    process::Command,
    time::{sleep, timeout},
};

/// The namespace of the page's workloads. Each test has its own in its place.
const NAMESPACE: &str = "shop";
/// These only read, so a reader who is too early runs them again.
const QUERIES: [&str; 5] =
    ["jobwright explain", "jobwright logs", "jobwright core status", "jobwright plugin list", "kubectl get"];

#[derive(Debug)]
enum Step {
    File { name: String, contents: String },
    Command { line: String, shown: String },
    Message(String),
}

/// Each section's title and text.
pub fn sections() -> Result<Vec<(String, String)>> {
    let page = fs::read_to_string(checkout().join("docs/recipes.md"))?;
    let sections = page.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'));
    Ok(sections.map(|(title, text)| (title.into(), text.into())).collect())
}

fn steps(section: &str) -> Result<VecDeque<Step>> {
    let mut steps = VecDeque::new();
    for block in section.split("\n```").skip(1).step_by(2) {
        match block.split_once('\n').context("a block is empty")? {
            ("yaml", contents) => {
                let name = contents.lines().next().and_then(|line| line.strip_prefix("# "));
                let name = name.with_context(|| format!("this file has no name:\n{contents}"))?;
                steps.push_back(Step::File { name: name.into(), contents: format!("{contents}\n") });
            }
            ("console", transcript) => {
                for command in transcript.strip_prefix("$ ").context("a transcript has no command")?.split("\n$ ") {
                    let command = command.replace("\\\n", "");
                    let (line, shown) = command.split_once('\n').unwrap_or((&command, "…"));
                    steps.push_back(Step::Command { line: line.into(), shown: shown.into() });
                }
            }
            ("text", message) => steps.push_back(Step::Message(message.into())),
            (language, _) => bail!("nothing tests a block of {language:?}"),
        }
    }
    Ok(steps)
}

fn is_as_shown(actual: &str, shown: &str) -> bool {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (actual, parts) = (words(actual), shown.split('…').map(words).collect::<Vec<_>>());
    let [first, middle @ .., last] = &parts[..] else { return actual == words(shown) };
    let between = actual.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
    between.and_then(|rest| middle.iter().try_fold(rest, |rest, it| Some(rest.split_once(it.as_str())?.1))).is_some()
}

/// Someone who goes through one section, in a folder of their own that has the chart.
pub struct Reader {
    pub folder: Scratch,
    steps: VecDeque<Step>,
    environment: Vec<(&'static str, PathBuf)>,
}

impl Reader {
    pub fn of(title: &str, namespace: &str) -> Result<Self> {
        let section = sections()?.into_iter().find(|(it, _)| it == title);
        let (_, section) = section.with_context(|| format!("the page has no section {title:?}"))?;
        let folder = Scratch::new()?;
        symlink(checkout().join("deploy"), folder.path().join("deploy"))?;
        let environment = vec![
            ("PATH", format!("{}:{}", programs::folders()?, env::var("PATH")?).into()),
            ("HOME", folder.path().into()),
            ("KUBECONFIG", "/dev/null".into()),
            ("TZ", "UTC".into()),
        ];
        Ok(Self { folder, steps: steps(&section.replace(NAMESPACE, namespace))?, environment })
    }

    pub fn with(mut self, variable: &'static str, value: impl Into<PathBuf>) -> Self {
        self.environment.push((variable, value.into()));
        self
    }

    /// Takes the steps that come before the next command which starts with these words.
    pub async fn follow_until(&mut self, words: &str) -> Result<()> {
        while !matches!(self.steps.front(), Some(Step::Command { line, .. }) if line.starts_with(words)) {
            let step = self.steps.pop_front().with_context(|| format!("the recipe does not run `{words}`"))?;
            self.take(step).await?;
        }
        Ok(())
    }

    /// Takes the steps that come before the next message, which must be the one that then arrives.
    pub async fn receive(&mut self, message: impl Future<Output = Result<String>>) -> Result<()> {
        loop {
            match self.steps.pop_front().context("the recipe shows no further message")? {
                Step::Message(shown) => {
                    let message = message.await?;
                    ensure!(is_as_shown(&message, &shown), "this arrived:\n{message}\nThe page shows:\n{shown}");
                    return Ok(());
                }
                step => self.take(step).await?,
            }
        }
    }

    pub async fn finish(&mut self) -> Result<()> {
        while let Some(step) = self.steps.pop_front() {
            self.take(step).await?;
        }
        Ok(())
    }

    async fn take(&self, step: Step) -> Result<()> {
        match step {
            Step::File { name, contents } => {
                fs::create_dir_all(self.folder.path().join(&name).parent().context("a file has no folder")?)?;
                self.folder.write(&name, contents).map(drop)
            }
            Step::Command { line, shown } if QUERIES.iter().any(|query| line.starts_with(query)) => {
                let mut difference = String::new();
                let seen = eventually("what the page shows", async || {
                    let Err(error) = self.run(&line, &shown).await else { return Ok(Some(())) };
                    difference = error.to_string();
                    sleep(Duration::from_secs(1)).await;
                    Ok(None)
                });
                seen.await.context(difference)
            }
            Step::Command { line, shown } => self.run(&line, &shown).await,
            Step::Message(shown) => bail!("the test does not wait for this message:\n{shown}"),
        }
    }

    async fn run(&self, line: &str, shown: &str) -> Result<()> {
        let code: i32 = line.split_once("# exits with ").map_or(Ok(0), |(_, code)| code.parse())?;
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &format!("exec 2>&1; {line}")]).current_dir(self.folder.path());
        shell.env_clear().envs(self.environment.iter().cloned()).stdin(Stdio::null()).kill_on_drop(true);
        let output = timeout(PATIENCE, shell.output()).await.with_context(|| format!("`{line}` does not end"))??;
        let (status, printed) = (output.status, String::from_utf8_lossy(&output.stdout));
        ensure!(
            status.code() == Some(code) && is_as_shown(&printed, shown),
            "`{line}` ended with {status}, and printed:\n{printed}\nThe page shows:\n{shown}"
        );
        Ok(())
    }
}

#[test]
fn only_white_space_and_what_an_ellipsis_stands_for_may_differ() {
    let actual = "Job a  failed\n2s ago.\n";
    for shown in ["Job a failed 2s ago.", "Job … failed … ago.", "…", "… failed …"] {
        assert!(is_as_shown(actual, shown), "{shown}");
    }
    for shown in ["", "Job a failed", "a failed …", "… failed", "… ago … failed …", "Job a failed … failed 2s ago."]
    {
        assert!(!is_as_shown(actual, shown), "{shown}");
    }
}
