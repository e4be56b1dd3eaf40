//! The loop itself.
#![allow(unused_variables)]
use crate::*;
pub struct Driver;
impl Driver {
    pub fn new(config: Config) -> Self { Self }
    pub fn handle_watch(&mut self, now: Instant, resource: Resource, event: WatchEvent<'_>) {}
    pub fn handle_reply(&mut self, now: Instant, id: RequestId, reply: Reply) {}
    /// Plans nothing more until every resource has been listed anew. Call it on becoming leader.
    pub fn handle_leadership(&mut self) {}
    /// Plans every object again. Call it when the core or the plugins have changed.
    pub fn replan_all(&mut self, now: Instant) {}
    /// Makes at most one call of the core, and says whether there may be more to do.
    pub fn step(&mut self, now: Instant, core: &mut dyn Core, plugins: &mut dyn Plugins) -> bool { false }
    pub fn poll_request(&mut self, now: Instant) -> Option<Request> { None }
    pub fn poll_notice(&mut self) -> Option<Notice> { None }
    /// When to step and poll again, if nothing arrives before.
    pub fn poll_timeout(&self, now: Instant) -> Option<Instant> { None }
    /// Whether nothing is waiting to be planned, retried, sent or answered. Wake-ups may be pending.
    pub fn is_idle(&self) -> bool { true }
}
