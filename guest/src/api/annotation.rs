//! The value of an annotation.

use std::cell::OnceCell;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// It is unescaped only when it is asked for. A record is most of its object's text, and not every call needs it.
#[derive(Clone, Debug)]
pub struct Annotation {
    json: Box<RawValue>,
    text: OnceCell<String>,
}

impl Annotation {
    /// Empty if it is not a string, which no server allows.
    pub fn text(&self) -> &str {
        let json = self.json.get();
        self.text.get_or_init(|| unquote(json).or_else(|| serde_json::from_str(json).ok()).unwrap_or_default())
    }
}

impl<'de> Deserialize<'de> for Annotation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|json| Self { json, text: OnceCell::new() })
    }
}

/// Nothing if it has any escape but that of a quote or backslash. A record has one of those every few characters,
/// and a general parser is slow to stop at each.
fn unquote(json: &str) -> Option<String> {
    let mut bytes = json.strip_prefix('"')?.strip_suffix('"')?.bytes();
    let mut text = Vec::with_capacity(bytes.len());
    while let Some(byte) = bytes.next() {
        text.push(if byte == b'\\' { bytes.next().filter(|next| matches!(next, b'"' | b'\\'))? } else { byte });
    }
    String::from_utf8(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_any_json_string_does() {
        for json in [r#""""#, r#""é""#, r#""{\"a\":\"\\\"\"}""#, r#""\\""#, r#""\\n\n""#, r#""\u00e9\/\"""#] {
            let expected: String = serde_json::from_str(json).unwrap();
            assert_eq!(serde_json::from_str::<Annotation>(json).unwrap().text(), expected);
        }
    }
}
