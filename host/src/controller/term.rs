//! One term as leader: a new driver, fresh lists, and the loop that feeds them.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use jobwright_cluster::WatchReport;
use jobwright_driver::{Config, Driver, Notice, Reply, Request, RequestId, Resource, Verb, WatchEvent};
use jobwright_terminal::Problem;
use jobwright_wit::Mode;
use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};

use super::clock::now;
use super::election::Leadership;
use super::endpoints::EndpointQuery;
use super::metrics::Knowledge;
use super::probe::{ProbeResult, Prober};
use super::signals::Signals;
use super::state::Controller;
use super::survey::{CacheQuery, Failures, Inspector, Surveyor, Surveys};
use super::watches::{BACKLOG, Watches};
use super::{exchange, logging, notifications};

/// How long the loop plans before it looks for news again.
const SLICE: Duration = Duration::from_millis(5);
/// Timers go by the wall clock, which may be set while the loop sleeps.
const LONGEST_SLEEP_MS: i64 = 5_000;
/// Within a pod's default grace period, with time left to release the Lease.
const FINISHING_TIME: Duration = Duration::from_secs(20);

pub enum TermEnd {
    /// The Lease could not be renewed in time.
    LeaseLost,
    /// What the term began with can no longer be trusted. The next may follow at once, under the same Lease.
    StartOver,
    Stopped,
    Failed(Problem),
}

/// Dropping it ends the watches and abandons the requests in flight.
pub struct Term<'a> {
    controller: &'a mut Controller,
    leadership: Leadership,
    driver: Driver,
    watches: Watches,
    /// The task that looks for the stock controllers, in `replace` mode.
    prober: JoinSet<()>,
    probe_results: mpsc::UnboundedReceiver<ProbeResult>,
    in_flight: JoinSet<(RequestId, Reply)>,
    /// The requests that follow a log. They can take minutes and write nothing, so the term's end does not wait for them.
    followers: JoinSet<(RequestId, Reply)>,
    /// The tasks that end with the term.
    tasks: JoinSet<()>,
    cache_queries: mpsc::Receiver<CacheQuery>,
    surveys: Surveys,
    failures: Failures,
    has_listed: bool,
}

impl<'a> Term<'a> {
    pub fn begin(controller: &'a mut Controller, leadership: Leadership) -> Self {
        let Controller { cluster, settings, cores, .. } = &*controller;
        let (mut watches, mut prober) = (Watches::new(), JoinSet::new());
        let (sender, probe_results) = mpsc::unbounded_channel();
        // The driver sends nothing until it has its lists, so holding back the watches holds back every write.
        if settings.driver.mode == Mode::Replace {
            prober.spawn(Prober::new(cluster.clone(), settings, sender).run());
        } else {
            watches.start(cluster, settings.namespace.as_deref());
        }
        let inspector = Inspector::new(cluster, settings, cores.bindings());
        let (surveyor, cache_queries, surveys) = Surveyor::new(cluster, settings, cores.trusted(), &inspector);
        let mut tasks = JoinSet::new();
        tasks.spawn(inspector.run());
        tasks.spawn(surveyor.run());
        if let Some(notifier) = controller.notifier.clone() {
            tasks.spawn(notifications::run(notifier, surveys.clone(), leadership.clone()));
        }
        let mut driver = Driver::new(Config { seed: jobwright_cluster::random_seed(), ..settings.driver.clone() });
        if let Some(webhook) = &mut controller.webhook {
            driver.handle_adoption_scope(now(), webhook.scope());
        }
        let (in_flight, followers) = Default::default();
        Self {
            controller,
            leadership,
            driver,
            watches,
            prober,
            probe_results,
            in_flight,
            followers,
            tasks,
            cache_queries,
            surveys,
            failures: Failures::default(),
            has_listed: false,
        }
    }

    pub async fn serve(&mut self, signals: &mut Signals) -> TermEnd {
        loop {
            if let Err(ending) = self.turn(signals).await {
                return ending;
            }
        }
    }

    /// Lets the requests in flight end, so that the next term's lists show what they did. A signal breaks it off.
    pub async fn wind_down(&mut self, signals: &mut Signals) -> ControlFlow<()> {
        tracing::info!(requests = self.in_flight.len(), "Starting over with fresh lists");
        self.stop_watching();
        loop {
            self.controller.cores.handle_orders(now(), None);
            tokio::select! {
                biased;
                () = signals.stop() => return ControlFlow::Break(()),
                joined = self.in_flight.join_next() => if joined.is_none() {
                    return ControlFlow::Continue(());
                },
                Some(query) = self.controller.queries.recv() => query.answer(false, None),
                () = self.controller.cores.changed() => {}
            }
        }
    }

    /// Waits for the requests in flight, and says whether all have ended. Another signal cuts it short.
    pub async fn finish(mut self, signals: &mut Signals) -> bool {
        // The Lease still looks alive, but there may be no replica to take it next.
        self.controller.webhook = None;
        self.stop_watching();
        self.controller.cores.handle_orders(now(), None);
        tokio::select! {
            () = async { while self.in_flight.join_next().await.is_some() {} } => return true,
            () = tokio::time::sleep(FINISHING_TIME) => {}
            () = signals.stop() => {}
        }
        tracing::warn!(requests = self.in_flight.len(), "Leaving requests unanswered");
        false
    }

    fn stop_watching(&mut self) {
        self.watches.stop();
        self.prober.abort_all();
        self.tasks.abort_all();
    }

    async fn turn(&mut self, signals: &mut Signals) -> Result<(), TermEnd> {
        self.catch_up()?;
        if !self.leadership.holds() {
            return Err(TermEnd::LeaseLost);
        }
        self.controller.cores.handle_orders(now(), Some(&mut self.driver));
        self.work();

        let now = now();
        let idle = self.driver.poll_timeout(now).map_or(LONGEST_SLEEP_MS, |at| at.saturating_sub(now));
        let webhook = self.controller.webhook.as_mut();
        tokio::select! {
            biased;
            () = signals.stop() => return Err(TermEnd::Stopped),
            Some(query) = self.controller.queries.recv() => self.answer(query),
            Some(query) = self.cache_queries.recv() => self.lend_cache(query),
            Some(result) = self.probe_results.recv() => self.handle_probe_result(result)?,
            () = self.controller.cores.changed() => {}
            Some(scope) = async { webhook?.next_scope().await } => self.driver.handle_adoption_scope(now, scope),
            Some(joined) = self.in_flight.join_next() => self.handle_reply(joined)?,
            Some(joined) = self.followers.join_next() => self.handle_reply(joined)?,
            Some((resource, report)) = self.watches.next() => self.handle_report(resource, report)?,
            () = self.leadership.changed() => {}
            () = rest(idle) => {}
        }
        Ok(())
    }

    /// Takes in what has arrived already, so that one plan covers all of it.
    fn catch_up(&mut self) -> Result<(), TermEnd> {
        while let Ok(result) = self.probe_results.try_recv() {
            self.handle_probe_result(result)?;
        }
        while let Some(joined) = self.in_flight.try_join_next() {
            self.handle_reply(joined)?;
        }
        for _ in 0..BACKLOG {
            let Some((resource, report)) = self.watches.try_next() else { break };
            self.handle_report(resource, report)?;
        }
        self.take_notices();
        Ok(())
    }

    /// Each plan's requests leave before the next is made.
    fn work(&mut self) {
        let began = Instant::now();
        loop {
            let now = now();
            let (core, plugins) = self.controller.cores.parts();
            let stepped = Instant::now();
            let has_more = self.driver.step(now, &mut self.controller.metrics.measure(core), plugins);
            self.driver.charge_step(stepped.elapsed());
            while let Some(request) = self.driver.poll_request(now) {
                self.send(request);
            }
            self.take_notices();
            if !has_more || began.elapsed() > SLICE {
                return;
            }
        }
    }

    fn send(&mut self, request: Request) {
        let (cluster, leadership) = (self.controller.cluster.clone(), self.leadership.clone());
        let requests = self.controller.metrics.requests();
        let is_follower = matches!(request.verb, Verb::Logs { follow: true, .. });
        let tasks = if is_follower { &mut self.followers } else { &mut self.in_flight };
        tasks.spawn(async move {
            // As late as can be: the process may have been frozen since the plan was made.
            if !leadership.holds() {
                return (request.id, Reply::Lost("this replica is no longer the leader".into()));
            }
            let reply = exchange::send(&cluster, &request).await;
            requests.count(&exchange::method(&request.verb), &reply);
            (request.id, reply)
        });
    }

    /// A leader whose watch is down is not ready, but it still leads, and the gauges say so.
    fn answer(&self, query: EndpointQuery) {
        let is_blind = matches!(query, EndpointQuery::Readiness(_)) && self.watches.is_interrupted();
        let survey = self.surveys.borrow().clone().unwrap_or_default();
        query.answer(self.has_listed && !is_blind, Some(Knowledge { driver: &self.driver, survey }));
    }

    /// A cache that misses changes would show runs as overdue that are not, and problems as over that go on.
    fn lend_cache(&mut self, query: CacheQuery) {
        if self.has_listed && !self.watches.is_interrupted() && !self.driver.awaits_pods() {
            query(&self.driver, &mut self.failures);
        }
    }

    fn handle_probe_result(&mut self, result: ProbeResult) -> Result<(), TermEnd> {
        match result {
            ProbeResult::Clear => {
                self.watches.start(&self.controller.cluster, self.controller.settings.namespace.as_deref());
                Ok(())
            }
            ProbeResult::Suspect => {
                tracing::warn!("A probe of an earlier leader was updated; looking for the stock controllers again");
                Err(TermEnd::StartOver)
            }
            ProbeResult::StockRuns(problem) => Err(TermEnd::Failed(problem)),
        }
    }

    fn handle_report(&mut self, resource: Resource, report: WatchReport) -> Result<(), TermEnd> {
        match report {
            WatchReport::Change(change) => {
                self.controller.metrics.handle_watch(resource, change.as_event());
                self.driver.handle_watch(now(), resource, change.as_event());
                if let (Resource::Jobs, WatchEvent::Applied(_, job)) = (resource, change.as_event()) {
                    self.failures.handle_job(&self.driver, now(), job);
                }
            }
            // A plan from one restored cache and one stale cache could count a pod twice, so all of them go.
            WatchReport::Invalidated => return Err(TermEnd::StartOver),
            WatchReport::Interrupted | WatchReport::Resumed => {}
        }
        Ok(())
    }

    fn handle_reply(&mut self, joined: Result<(RequestId, Reply), JoinError>) -> Result<(), TermEnd> {
        // Without its reply, an object would wait for ever.
        let (id, reply) = joined.map_err(|error| TermEnd::Failed(Problem::new(format!("a request broke: {error}"))))?;
        self.driver.handle_reply(now(), id, reply);
        Ok(())
    }

    fn take_notices(&mut self) {
        while let Some(notice) = self.driver.poll_notice() {
            logging::log(&notice);
            self.watches.handle_notice(&notice);
            self.controller.metrics.handle_notice(now(), &notice);
            self.controller.cores.handle_notice(&notice);
            self.has_listed |= matches!(notice, Notice::Ready);
        }
    }
}

/// The shortest sleep lasts a tick of the runtime's timer, which a busy loop cannot spare.
async fn rest(millis: i64) {
    if millis > 0 {
        tokio::time::sleep(Duration::from_millis(millis.min(LONGEST_SLEEP_MS) as u64)).await;
    }
}
