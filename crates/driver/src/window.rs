//! How many requests may be in flight. This, and not a rate, is what API Priority and Fairness limits too.
//!
//! A server that slows down gets fewer requests by itself, because each one waits for a place in the window. One that
//! refuses a request as too many halves the window, which then grows by one each second while the server answers.

use jobwright_wit::Instant;

use crate::api::RequestId;

/// Each request needs a connection of its own.
const WIDEST: usize = 32;
/// A namespace with nothing in flight may send one request beyond the window, so that another's slow webhook does not
/// stop it. All of them together may take this many times the window.
const HARD_LIMIT_FACTOR: usize = 4;
/// Each refusal costs a rest of a second or more, so the limit is approached slowly.
const GROWTH_INTERVAL: i64 = 1_000;

pub struct Window {
    size: usize,
    grows_at: Instant,
    /// The latest request that was sent before the window last shrank. Refusals up to here are old news.
    shrunk_after: RequestId,
}

impl Default for Window {
    fn default() -> Self {
        Self { size: WIDEST, grows_at: Instant::MIN, shrunk_after: RequestId(0) }
    }
}

impl Window {
    /// `in_flight` has the namespace of each request that awaits its reply.
    pub fn has_room<'a>(&self, mut in_flight: impl ExactSizeIterator<Item = &'a String>, namespace: &str) -> bool {
        in_flight.len() < self.size
            || (in_flight.len() < self.size * HARD_LIMIT_FACTOR && in_flight.all(|other| other != namespace))
    }

    /// Nothing is sent until `resumes_at`.
    pub fn handle_overload(&mut self, refused: RequestId, latest_sent: RequestId, resumes_at: Instant) {
        if refused > self.shrunk_after {
            let grows_at = resumes_at + GROWTH_INTERVAL;
            *self = Self { size: self.size.div_ceil(2), grows_at, shrunk_after: latest_sent };
        }
    }

    pub fn handle_answer(&mut self, now: Instant) {
        if now >= self.grows_at {
            (self.size, self.grows_at) = ((self.size + 1).min(WIDEST), now + GROWTH_INTERVAL);
        }
    }

    /// Forgets the time that was taken before the clock was set back.
    pub fn rewind(&mut self, now: Instant) {
        self.grows_at = self.grows_at.min(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_namespace_with_nothing_in_flight_goes_beyond_the_window() {
        let has_room =
            |in_flight, namespace| Window::default().has_room(vec!["busy".into(); in_flight].iter(), namespace);
        assert!(has_room(31, "busy") && !has_room(32, "busy"));
        assert!(has_room(127, "idle") && !has_room(128, "idle"));
    }

    #[test]
    fn the_refusals_of_one_volley_halve_it_once() {
        let mut window = Window::default();
        for refused in 1..=32 {
            window.handle_overload(RequestId(refused), RequestId(32), 0);
        }
        assert_eq!(window.size, 16);
        let sizes = [33, 34, 35, 36, 37].map(|refused| {
            window.handle_overload(RequestId(refused), RequestId(refused), 0);
            window.size
        });
        assert_eq!(sizes, [8, 4, 2, 1, 1]);
    }

    #[test]
    fn it_grows_by_one_a_second_from_the_end_of_the_rest_up_to_the_widest() {
        let mut window = Window::default();
        window.handle_overload(RequestId(1), RequestId(1), 5_000);
        let mut size_after_answer = |now| {
            window.handle_answer(now);
            window.size
        };
        assert_eq!([5_999, 6_000, 6_999, 7_000].map(&mut size_after_answer), [16, 17, 17, 18]);
        assert_eq!((8..100).map(|second| size_after_answer(second * 1_000)).max(), Some(32));
    }
}
