//! The threads on which the controller compiles.
//!
//! Compiling a core takes some 30 MiB, which glibc's allocator then keeps for the thread that used them. On a pool of
//! threads, each would come to hold its own.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::anyhow;
use tokio::runtime::{Builder, Runtime};

pub static CORES: Compiler = Compiler::new();
/// Apart, so that a large plugin does not hold up an upgrade.
pub static PLUGINS: Compiler = Compiler::new();

/// One thread, which starts with its first piece of work and stays.
pub struct Compiler(LazyLock<io::Result<Runtime>>);

impl Compiler {
    const fn new() -> Self {
        Self(LazyLock::new(|| {
            let mut builder = Builder::new_current_thread();
            builder.max_blocking_threads(1).thread_keep_alive(Duration::MAX).thread_name("compiler").build()
        }))
    }

    /// Runs `work` after all that was asked for before it. A panic comes back as an error.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> anyhow::Result<T> {
        let runtime = self.0.as_ref().map_err(|error| anyhow!("cannot start the compiler: {error}"))?;
        Ok(runtime.spawn_blocking(work).await?)
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use futures::future::try_join_all;

    use super::*;

    #[tokio::test]
    async fn all_work_is_done_on_one_thread_which_outlives_a_panic() -> anyhow::Result<()> {
        static COMPILER: Compiler = Compiler::new();
        let work = || {
            thread::sleep(Duration::from_millis(10));
            thread::current().id()
        };
        let first = COMPILER.run(work).await?;
        assert!(COMPILER.run::<()>(|| panic!("on purpose")).await.is_err());
        assert_eq!(try_join_all([work; 8].map(|work| COMPILER.run(work))).await?, [first; 8]);
        Ok(())
    }
}
