//! Durations as users write them in options, flags and scenarios.

/// A century. It keeps sums of instants and durations far from overflow.
const LONGEST: i64 = 36_500 * 86_400_000;

/// Reads whole numbers with the units `d`, `h`, `m`, `s` and `ms`, as in `1h30m`. Gives milliseconds.
pub fn parse(text: &str) -> Result<i64, String> {
    milliseconds(text).ok_or_else(|| "a duration is whole numbers with units, such as 90s, 1h30m or 7d".into())
}

fn milliseconds(text: &str) -> Option<i64> {
    let (mut rest, mut total) = (if text == "0" { "0s" } else { text }, 0i64);
    loop {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (unit, tail) = tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
        let units = [("ms", 1), ("s", 1_000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
        let (_, size) = units.into_iter().find(|(name, _)| *name == unit)?;
        total = total.checked_add(number.parse::<i64>().ok()?.checked_mul(size)?).filter(|sum| *sum <= LONGEST)?;
        if tail.is_empty() {
            return Some(total);
        }
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn units_add_up() {
        let read = ["0", "250ms", "90s", "1h30m", "7d"].map(|text| parse(text).unwrap());
        assert_eq!(read, [0, 250, 90_000, 5_400_000, 604_800_000]);
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "5", "s", "-1s", "1.5h", "1 h", "1w", "1h5", "1é", "36501d", "99999999999999999999s"] {
            assert!(parse(text).is_err(), "{text:?}");
        }
    }
}
