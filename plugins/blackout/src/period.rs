//! Stretches of the calendar and the clock.

use std::str::FromStr;

use jiff::ToSpan;
use jiff::civil::{Date, DateTime, Time};

const FORMS: &str = "write 2025-12-24, 2025-12-24T18:00, 12-24, sat or 22:00, or two of one kind joined by ..";
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// A day that ends a period is part of it; a time of day is not. All but `Once` may wrap around.
pub enum Period {
    Once(DateTime, DateTime),
    Yearly((i8, i8), (i8, i8)),
    Weekly(usize, usize),
    Daily(Time, Time),
}

impl Period {
    /// If the period holds at `at`: a later moment until which it is sure to.
    pub fn holds_until(&self, at: DateTime) -> Option<DateTime> {
        let midnight = at.date().tomorrow().ok()?.into();
        match *self {
            Self::Once(from, to) => (from..to).contains(&at).then_some(to),
            Self::Yearly(from, to) => is_between(from, (at.month(), at.day()), to).then_some(midnight),
            Self::Weekly(from, to) => {
                is_between(from, at.weekday().to_monday_zero_offset() as usize, to).then_some(midnight)
            }
            Self::Daily(from, to) => {
                let day = if at.time() < to { at } else { midnight };
                (is_between(from, at.time(), to) && at.time() != to).then(|| day.date().to_datetime(to))
            }
        }
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once("..").unwrap_or((text, text));
        let once = || Some(Self::Once(moment(from, 0)?, moment(to, 1)?));
        let yearly = || Some(Self::Yearly(day_of_year(from)?, day_of_year(to)?));
        let weekly = || Some(Self::Weekly(weekday(from)?, weekday(to)?));
        let daily = || Some(Self::Daily(Time::strptime("%H:%M", from).ok()?, Time::strptime("%H:%M", to).ok()?));
        match once().or_else(yearly).or_else(weekly).or_else(daily) {
            Some(Self::Once(from, to)) if from >= to => Err(format!("{text:?} does not end after it begins")),
            Some(Self::Daily(from, to)) if from == to => Err(format!("{text:?} does not end after it begins")),
            Some(period) => Ok(period),
            None => Err(format!("{text:?} is not a period: {FORMS}")),
        }
    }
}

fn is_between<T: Ord>(from: T, at: T, to: T) -> bool {
    if from <= to { from <= at && at <= to } else { from <= at || at <= to }
}

/// A bare date stands for the midnight `days` later.
fn moment(text: &str, days: i64) -> Option<DateTime> {
    let date = || Some(Date::strptime("%F", text).ok()?.checked_add(days.days()).ok()?.into());
    DateTime::strptime("%FT%H:%M", text).ok().or_else(date)
}

fn day_of_year(text: &str) -> Option<(i8, i8)> {
    let in_a_leap_year = Date::strptime("%F", format!("2024-{text}")).ok()?;
    Some((in_a_leap_year.month(), in_a_leap_year.day()))
}

fn weekday(text: &str) -> Option<usize> {
    WEEKDAYS.iter().position(|day| day.eq_ignore_ascii_case(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_holds_from_its_first_moment_to_its_last() {
        for (period, before, first, last, after) in [
            ("2025-12-24", "2025-12-23T23:59", "2025-12-24T00:00", "2025-12-24T23:59", "2025-12-25T00:00"),
            ("2025-12-24T18:00..2025-12-26", "2025-12-24T17:59", "2025-12-24T18:00", "2025-12-26T23:59", "2025-12-27"),
            ("12-31..01-01", "2030-12-30T23:59", "2030-12-31T00:00", "2031-01-01T23:59", "2031-01-02T00:00"),
            ("Sat..mon", "2025-01-03T23:59", "2025-01-04T00:00", "2025-01-06T23:59", "2025-01-07T00:00"),
            ("22:00..06:00", "2025-01-01T21:59", "2025-01-01T22:00", "2025-01-02T05:59", "2025-01-02T06:00"),
        ] {
            let until = |at: &str| period.parse::<Period>().unwrap().holds_until(at.parse().unwrap());
            assert_eq!((until(before), until(after)), (None, None), "{period}");
            assert!(until(first).is_some(), "{period}");
            assert_eq!(until(last), after.parse().ok(), "{period}");
        }
    }

    #[test]
    fn a_period_that_could_never_hold_is_refused() {
        for text in ["", "02-30", "2025-12-26..2025-12-24", "22:00", "sat..12-24", "christmas"] {
            assert!(text.parse::<Period>().is_err(), "{text:?}");
        }
    }
}
