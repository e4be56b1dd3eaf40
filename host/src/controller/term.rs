//! One term as leader: a new driver, fresh lists, and the loop that feeds them.

use std::time::{Duration, Instant};

use jobwright_driver::{Config, Driver, Notice, ObjectRef, Reply, Request, RequestId, Resource};
use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};

use super::election::Mandate;
use super::signals::Signals;
use super::{Controller, exchange, logging, now};
use crate::Problem;
use crate::cluster::{Change, follow};

/// Changes that may wait for the loop. Beyond that the watches wait, which bounds the memory that a list needs.
const BACKLOG: usize = 256;
/// How long the loop plans before it looks for news again.
const SLICE: Duration = Duration::from_millis(5);
/// Timers go by the wall clock, which may be set while the loop sleeps.
const LONGEST_SLEEP_MS: i64 = 5_000;
/// Within a pod's default grace period, with time left to release the Lease.
const FINISHING_TIME: Duration = Duration::from_secs(20);

pub enum Ending {
    /// The Lease could not be renewed in time.
    Deposed,
    Stopped,
    Failed(Problem),
}

/// Dropping it ends the watches and abandons the requests in flight.
pub struct Term<'a> {
    controller: &'a mut Controller,
    mandate: Mandate,
    driver: Driver,
    changes: mpsc::Receiver<(Resource, Change)>,
    flights: JoinSet<(RequestId, Reply)>,
    is_ready: bool,
}

impl<'a> Term<'a> {
    pub fn begin(controller: &'a mut Controller, mandate: Mandate) -> Self {
        let Controller { cluster, settings, .. } = &*controller;
        let (sender, changes) = mpsc::channel(BACKLOG);
        for resource in Resource::WATCHED {
            let path = resource.path(settings.namespace.as_deref());
            tokio::spawn(follow(cluster.clone(), path, resource, sender.clone()));
        }
        let driver = Driver::new(Config { seed: crate::random_seed(), ..settings.driver.clone() });
        Self { controller, mandate, driver, changes, flights: JoinSet::new(), is_ready: false }
    }

    pub async fn serve(&mut self, signals: &mut Signals) -> Ending {
        loop {
            if let Err(ending) = self.turn(signals).await {
                return ending;
            }
        }
    }

    /// Waits for the requests in flight, and says whether all have ended. Another signal cuts it short.
    pub async fn finish(mut self, signals: &mut Signals) -> bool {
        self.changes.close();
        self.controller.cores.tend(now(), None);
        tokio::select! {
            () = async { while self.flights.join_next().await.is_some() {} } => return true,
            () = tokio::time::sleep(FINISHING_TIME) => {}
            () = signals.stop() => {}
        }
        tracing::warn!(requests = self.flights.len(), "Leaving requests unanswered");
        false
    }

    async fn turn(&mut self, signals: &mut Signals) -> Result<(), Ending> {
        self.catch_up()?;
        if !self.mandate.holds() {
            return Err(Ending::Deposed);
        }
        self.controller.cores.tend(now(), Some(&mut self.driver));
        self.work()?;

        let now = now();
        let idle = self.driver.poll_timeout(now).map_or(LONGEST_SLEEP_MS, |at| at.saturating_sub(now));
        tokio::select! {
            biased;
            () = signals.stop() => return Err(Ending::Stopped),
            Some(probe) = self.controller.probes.recv() => probe.answer(self.is_ready, Some(&self.driver)),
            () = self.controller.cores.changed() => {}
            Some(landed) = self.flights.join_next() => self.handle_reply(landed)?,
            Some((resource, change)) = self.changes.recv() => self.handle_change(resource, &change),
            () = self.mandate.changed() => {}
            () = rest(idle) => {}
        }
        Ok(())
    }

    /// Takes in what has arrived already, so that one plan covers all of it.
    fn catch_up(&mut self) -> Result<(), Ending> {
        while let Some(landed) = self.flights.try_join_next() {
            self.handle_reply(landed)?;
        }
        for _ in 0..BACKLOG {
            let Ok((resource, change)) = self.changes.try_recv() else { break };
            self.handle_change(resource, &change);
        }
        self.take_notices()
    }

    /// Each plan's requests leave before the next is made.
    fn work(&mut self) -> Result<(), Ending> {
        let began = Instant::now();
        loop {
            let now = now();
            let (core, plugins) = self.controller.cores.parts();
            let has_more = self.driver.step(now, &mut self.controller.metrics.measure(core), plugins);
            while let Some(request) = self.driver.poll_request(now) {
                self.send(request);
            }
            self.take_notices()?;
            if !has_more || began.elapsed() > SLICE {
                return Ok(());
            }
        }
    }

    fn send(&mut self, request: Request) {
        let (cluster, mandate) = (self.controller.cluster.clone(), self.mandate.clone());
        let requests = self.controller.metrics.requests();
        self.flights.spawn(async move {
            // As late as can be: the process may have been frozen since the plan was made.
            if !mandate.holds() {
                return (request.id, Reply::Lost("this replica is no longer the leader".into()));
            }
            let reply = exchange::send(&cluster, &request).await;
            requests.count(&exchange::method(&request.verb), &reply);
            (request.id, reply)
        });
    }

    fn handle_change(&mut self, resource: Resource, change: &Change) {
        self.controller.metrics.handle_watch(resource, change.as_event());
        self.driver.handle_watch(now(), resource, change.as_event());
    }

    fn handle_reply(&mut self, landed: Result<(RequestId, Reply), JoinError>) -> Result<(), Ending> {
        // Without its reply, an object would wait for ever.
        let (id, reply) = landed.map_err(|error| Ending::Failed(Problem::new(format!("a request broke: {error}"))))?;
        self.driver.handle_reply(now(), id, reply);
        Ok(())
    }

    fn take_notices(&mut self) -> Result<(), Ending> {
        while let Some(notice) = self.driver.poll_notice() {
            logging::log(&notice);
            self.controller.metrics.handle_notice(now(), &notice);
            self.controller.cores.handle_notice(&notice);
            match notice {
                Notice::Ready => self.is_ready = true,
                Notice::Rival { object, created } => return Err(Ending::Failed(rivalry(&object, &created))),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The shortest sleep lasts a tick of the runtime's timer, which a busy loop cannot spare.
async fn rest(millis: i64) {
    if millis > 0 {
        tokio::time::sleep(Duration::from_millis(millis.min(LONGEST_SLEEP_MS) as u64)).await;
    }
}

fn rivalry(object: &ObjectRef, created: &str) -> Problem {
    Problem::new(format!("the stock controllers are still running: one has just created {created} for {object}")).help(
        "start kube-controller-manager with --controllers=*,-job,-cronjob,-ttl-after-finished, or use --mode opt-in",
    )
}
