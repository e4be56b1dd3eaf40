//! Virtual time: instants as the API writes them, and an agenda of things to come.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jobwright_wit::Instant;
use serde_json::Value;

pub const SECOND: i64 = 1_000;

pub fn timestamp(at: Instant) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or(Timestamp::MAX)
}

/// An API time field, which holds whole seconds.
pub fn write(at: Instant) -> Value {
    timestamp(at - at.rem_euclid(SECOND)).to_string().into()
}

pub fn read(field: &Value) -> Option<Instant> {
    Some(field.as_str()?.parse::<Timestamp>().ok()?.as_millisecond())
}

/// Items come out in order of time, and those of one instant in the order that they went in.
#[derive(Debug)]
pub struct Agenda<T> {
    items: BTreeMap<Ticket, T>,
    issued: u64,
}

/// An item's place in an [`Agenda`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(Instant, u64);

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), issued: 0 }
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, at: Instant, item: T) -> Ticket {
        self.issued += 1;
        let ticket = Ticket(at, self.issued);
        self.items.insert(ticket, item);
        ticket
    }

    pub fn cancel(&mut self, ticket: Ticket) {
        self.items.remove(&ticket);
    }

    pub fn next(&self) -> Option<Instant> {
        self.items.first_key_value().map(|(ticket, _)| ticket.0)
    }

    pub fn pop_due(&mut self, now: Instant) -> Option<T> {
        self.items.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}
