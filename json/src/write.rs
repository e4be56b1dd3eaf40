//! Writing [`Json`] as text.

use std::fmt::{self, Write};

use crate::Json;

impl Json {
    /// The same compact text that `serde_json` would write. Every write to the simulated server ends here, and few
    /// of its strings need an escape, so it is worth doing without a serialiser.
    pub fn write(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
            Self::Number(number) => _ = write!(out, "{number}"),
            Self::String(text) => quote(text, out),
            Self::Array(items) => enclose(['[', ']'], items.iter(), out, Self::write),
            Self::Object(_) => enclose(['{', '}'], self.fields(), out, |(name, value), out| {
                quote(name, out);
                out.push(':');
                value.write(out);
            }),
        }
    }
}

fn enclose<T>(
    [open, close]: [char; 2],
    parts: impl Iterator<Item = T>,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    out.push(open);
    for (position, part) in parts.enumerate() {
        if position > 0 {
            out.push(',');
        }
        write(part, out);
    }
    out.push(close);
}

fn quote(text: &str, out: &mut String) {
    out.push('"');
    if is_plain(text.as_bytes()) {
        out.push_str(text)
    } else {
        escape(text, out)
    }
    out.push('"');
}

/// A record has an escape every few characters, so copying the stretches between them whole would be slower.
fn escape(text: &str, out: &mut String) {
    for character in text.chars() {
        match character {
            '"' | '\\' => {
                out.push('\\');
                out.push(character);
            }
            ..' ' => out.push_str(serde_json::Value::from(character.to_string()).to_string().trim_matches('"')),
            _ => out.push(character),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}

/// True only if no byte needs an escape. It looks at eight at a time.
fn is_plain(text: &[u8]) -> bool {
    const ONES: u64 = u64::MAX / 0xff;
    let has_below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7) != 0;
    let is_plain = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        !has_below(word, b'"' + 1) && !has_below(word ^ (ONES * u64::from(b'\\')), 1)
    };
    match text.last_chunk() {
        Some(last) => is_plain(last) && text.as_chunks().0.iter().all(is_plain),
        None => text.iter().all(|byte| *byte > b'"' && *byte != b'\\'),
    }
}
