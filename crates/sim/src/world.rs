//! The simulated cluster, and the loop that moves it through time.

use std::sync::Arc;

use jobwright_driver::{Driver, Notice, Refusal, Reply, Request, Resource, Verb};
use jobwright_scenario::{Address, Command, Director, Error, FollowId, LogQuery, Scenario, Setting};
use jobwright_wit::Instant;

use crate::admission_rule::AdmissionRule;
use crate::controller::{Components, Controller};
use crate::garbage::GarbageCollector;
use crate::limits::StepCounter;
use crate::network::{Network, Packet};
use crate::pod_garbage::PodCollector;
use crate::server::{ApiServer, Key, ObjectChange};
use crate::stand_in::StandIn;
use crate::stock::Stock;
use crate::verdicts::RemovedJobs;

/// Is told of everything that happens, in order.
#[allow(unused_variables, reason = "the names document the defaults")]
pub trait Observer {
    /// `server` is as the write left it.
    fn changed(&mut self, now: Instant, change: &ObjectChange, server: &ApiServer) {}
    fn noticed(&mut self, now: Instant, notice: &Notice) {}
    /// A request of the driver has reached the server.
    fn served(&mut self, now: Instant, request: &Request, reply: &Reply) {}
    /// The scenario itself has acted.
    fn ordered(&mut self, now: Instant, command: &Command) {}
}

impl Observer for () {}

pub struct World<'a, O> {
    pub now: Instant,
    pub server: ApiServer,
    pub director: Director,
    pub observer: O,
    pub(crate) components: &'a mut dyn Components,
    pub(crate) controller: Controller,
    pub(crate) network: Network,
    /// Only the project's own tests have these two.
    pub(crate) stock: Option<Stock>,
    pub(crate) admission_rule: Option<AdmissionRule>,
    pub(crate) stand_in: Option<StandIn>,
    pub(crate) removed_jobs: RemovedJobs,
    garbage: GarbageCollector,
    pod_garbage: PodCollector,
    steps: StepCounter,
}

impl<'a, O: Observer> World<'a, O> {
    /// The seed draws names, UIDs and faults.
    pub fn new(scenario: Arc<Scenario>, components: &'a mut dyn Components, observer: O, seed: u64) -> Self {
        let now = scenario.start();
        let mut world = Self {
            now,
            server: ApiServer::new(seed),
            observer,
            components,
            controller: Controller::new(&scenario.script, seed),
            network: Network::new(seed),
            stock: None,
            admission_rule: None,
            stand_in: None,
            removed_jobs: RemovedJobs::default(),
            garbage: GarbageCollector::default(),
            pod_garbage: PodCollector::default(),
            steps: StepCounter::default(),
            director: Director::new(scenario, Setting { start: now, ..Setting::default() }),
        };
        world.controller.start(now, &mut world.network);
        world
    }

    /// Adds the model of the stock controllers, for a mode in which Jobwright runs beside them.
    pub fn start_stock(&mut self, seed: u64) {
        self.stock = Some(Stock::new(seed));
    }

    /// Restarts the controller with this many requests a second, and this many at once.
    pub fn restart_with_budget(&mut self, qps: f64, burst: u32) {
        (self.controller.config.qps, self.controller.config.burst) = (qps, burst);
        self.controller.start(self.now, &mut self.network);
    }

    /// Runs until the scenario has its verdict, or else until `end`. An error means that a limit was reached.
    pub fn run_until(&mut self, end: Instant) -> Result<(), Error> {
        loop {
            self.settle()?;
            while let Some(order) = self.director.poll_order(self.now) {
                // The controller sees a step whole, and gets to answer the nodes before the next is judged. A node's
                // first report follows the binding and its event at once.
                let is_whole = !order.is_scripted && !matches!(order.command, Command::Bind(..) | Command::Create(_));
                self.execute(order);
                self.publish();
                if is_whole {
                    self.settle()?;
                }
            }
            let timers = [
                self.network.next(),
                self.controller.next(self.now),
                self.pod_garbage.next(),
                self.stock.as_ref().and_then(Stock::next),
                self.stand_in.as_ref().and_then(|stand_in| stand_in.next(self.now)),
                self.director.poll_timeout(),
            ];
            let next = timers.into_iter().flatten().min().unwrap_or(Instant::MAX);
            if self.director.verdict().is_some() {
                return Ok(());
            }
            // What a step did may have left work for this very instant.
            if !self.settle()? {
                self.now = next.clamp(self.now, end);
                if next > end {
                    return Ok(());
                }
            }
        }
    }

    /// Does all that is due now, other than the director's part. Says whether there was anything.
    fn settle(&mut self) -> Result<bool, Error> {
        let mut was_busy = false;
        loop {
            self.steps.count()?;
            self.publish();
            self.answer_followers();
            let (now, server) = (self.now, &mut self.server);
            let others_acted = self.garbage.step(now, server)
                || self.pod_garbage.step(now, server)
                || self.stock.as_mut().is_some_and(|stock| stock.step(now, server));
            if !(others_acted || self.deliver() || self.drive() || self.drive_stand_in()) {
                return Ok(was_busy);
            }
            was_busy = true;
        }
    }

    fn publish(&mut self) {
        while let Some(change) = self.server.next_change() {
            self.observer.changed(self.now, &change, &self.server);
            self.director.observe(self.now, &change.object.value, change.removed);
            self.removed_jobs.observe(self.now, &change, &self.server);
            self.garbage.observe(&self.server, &change);
            self.pod_garbage.observe(self.now, &self.server, &change);
            if let Some(stock) = &mut self.stock {
                stock.observe(self.now, &change);
            }
            if let Some(stand_in) = &mut self.stand_in {
                stand_in.observe(self.now, &change);
            }
            self.network.report(self.now, change);
        }
    }

    fn deliver(&mut self) -> bool {
        let now = self.now;
        match self.network.receive(now) {
            None => return false,
            Some(Packet::Request(request)) if let Some(id) = self.follow(&request) => {
                self.network.followers.push((request.id, id));
            }
            Some(Packet::Request(request)) => {
                let id = request.id;
                let reply = self.network.inject_failure().unwrap_or_else(|| self.serve(request));
                match self.network.relay(reply) {
                    Some(reply) => self.network.send(now, Packet::Reply(id, reply)),
                    None => self.controller.start(now + self.network.faults.latency, &mut self.network),
                }
            }
            Some(Packet::List(resource)) => {
                let store = self.server.store();
                self.network
                    .send(now, Packet::Listing(resource, store.list(resource).cloned().collect(), store.version()));
            }
            Some(packet) => self.controller.receive(now, packet),
        }
        true
    }

    fn drive(&mut self) -> bool {
        let (Some(driver), now) = (&mut self.controller.driver, self.now + self.controller.skew) else { return false };
        let (core, plugins) = self.components.parts();
        let mut send = |driver: &mut Driver| {
            let requests = std::iter::from_fn(|| driver.poll_request(now));
            requests.map(|request| self.network.send(self.now, Packet::Request(request))).count() > 0
        };
        // The plans under way go first, so that the next is made with their replies if those come at once.
        let was_busy = send(driver) || (driver.step(now, core, plugins) | send(driver));
        while let Some(notice) = driver.poll_notice() {
            self.network.handle_notice(self.now, &notice);
            self.observer.noticed(self.now, &notice);
        }
        was_busy
    }

    /// The server's reply, with the scenario's webhook and nodes behind it.
    pub(crate) fn serve(&mut self, request: Request) -> Reply {
        let denied = |why| {
            Refusal::new(403, "Forbidden", format!("admission webhook \"pods.example.com\" denied the request: {why}"))
        };
        let refusal = self.admission_rule.as_ref().and_then(|rule| rule.refusal_of(&request));
        let body = match (request.resource, &request.verb) {
            _ if let Some(refusal) = refusal => Err(refusal),
            (Resource::Pods, Verb::Create(pod)) => {
                let (key, mut pod) = (Key::new(Resource::Pods, &request.namespace, &request.name), pod.clone());
                let admitted = self.director.admit(&mut pod).map_err(denied);
                admitted.and_then(|()| self.server.create(self.now, key, pod)).map(|pod| pod.json().into())
            }
            (Resource::Pods, Verb::Patch(..)) => {
                self.director.admit_update().map_err(denied).and_then(|()| self.server.serve(self.now, &request))
            }
            _ if let Some(query) = log_query(&request) => {
                let body = self.director.logs(&pod_of(&request), &query);
                body.map(|body| String::from_utf8_lossy(&body).into())
                    .map_err(|why| Refusal::new(400, "BadRequest", why))
            }
            _ => self.server.serve(self.now, &request),
        };
        let reply = body.map_or_else(Reply::Refused, Reply::Done);
        self.observer.served(self.now, &request, &reply);
        reply
    }

    fn follow(&mut self, request: &Request) -> Option<FollowId> {
        let query = log_query(request).filter(|_| matches!(request.verb, Verb::Logs { follow: true, .. }))?;
        self.director.follow(&pod_of(request), &query)
    }

    fn answer_followers(&mut self) {
        for (request, id) in std::mem::take(&mut self.network.followers) {
            match self.director.take_followed(id).map(|body| Reply::Done(String::from_utf8_lossy(&body).into())) {
                Some(reply) => self.network.send(self.now, Packet::Reply(request, reply)),
                None => self.network.followers.push((request, id)),
            }
        }
    }
}

fn log_query(request: &Request) -> Option<LogQuery<'_>> {
    let Verb::Logs { container, previous, tail_lines, limit_bytes, .. } = &request.verb else { return None };
    let (tail_lines, limit_bytes) = (Some(*tail_lines as usize), Some(*limit_bytes as usize));
    Some(LogQuery { container, previous: *previous, tail_lines, limit_bytes, timestamps: true })
}

fn pod_of(request: &Request) -> Address {
    Address { kind: "Pod".into(), namespace: request.namespace.clone(), name: request.name.clone() }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn changed(&mut self, now: Instant, change: &ObjectChange, server: &ApiServer) {
        self.0.changed(now, change, server);
        self.1.changed(now, change, server);
    }

    fn noticed(&mut self, now: Instant, notice: &Notice) {
        self.0.noticed(now, notice);
        self.1.noticed(now, notice);
    }

    fn served(&mut self, now: Instant, request: &Request, reply: &Reply) {
        self.0.served(now, request, reply);
        self.1.served(now, request, reply);
    }

    fn ordered(&mut self, now: Instant, command: &Command) {
        self.0.ordered(now, command);
        self.1.ordered(now, command);
    }
}
