//! [`Json`] is held against `serde_json` and `json_patch`, on seeded random documents.

use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Json, object};

const WORDS: [&str; 10] =
    ["", "a", "b", "ab", "a b", "\"", "\\", "\n\u{0}\u{7f}", "é🙂", "a name that is too long to be held inline"];

fn word(rng: &mut Rng) -> String {
    if rng.u8(..4) == 0 { rng.u8(..99).to_string() } else { WORDS[rng.usize(..WORDS.len())].into() }
}

fn document(rng: &mut Rng, depth: u8) -> Value {
    let width = if depth == 1 && rng.u8(..4) == 0 { 200 } else { rng.usize(..5) };
    match rng.u8(..if depth == 0 { 5 } else { 12 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => [json!(-1), json!(0), json!(u64::MAX), json!(0.5), json!(1e300)][rng.usize(..5)].clone(),
        3 | 4 => word(rng).into(),
        5 => (0..width).map(|_| document(rng, depth - 1)).collect(),
        _ => (0..width).map(|_| (word(rng), document(rng, depth - 1))).collect(),
    }
}

#[test]
fn it_is_read_and_written_as_a_value_is() {
    for seed in 0..500 {
        let value = document(&mut Rng::with_seed(seed), 3);
        let json = Json::from(&value);
        assert_eq!(json.to_string(), value.to_string(), "seed {seed}");
        assert_eq!(Value::deserialize(&json).unwrap(), value, "seed {seed}");
        assert_eq!(serde_json::from_str::<Json>(&format!("{value:#}")).unwrap(), json, "seed {seed}");
        for (outer, inner) in WORDS.iter().flat_map(|outer| WORDS.map(|inner| (*outer, inner))) {
            assert_eq!(Value::from(&json[outer][inner]), value[outer][inner], "seed {seed}");
        }
    }
}

#[test]
fn every_character_is_escaped_wherever_it_stands() {
    for (length, character) in (0..20).flat_map(|length| ('\0'..='\u{ff}').map(move |it| (length, it))) {
        for before in 0..=length {
            let text = format!("{}{character}{}", "a".repeat(before), "]".repeat(length - before));
            assert_eq!(Json::from(&text).to_string(), json!(text).to_string());
        }
    }
}

#[test]
fn a_patch_changes_a_copy_and_leaves_the_original() {
    for seed in 0..2_000 {
        let mut rng = Rng::with_seed(seed);
        let (value, patch) = (document(&mut rng, 3), document(&mut rng, 3));
        let original = Json::from(&value);
        let (mut copy, mut expected) = (original.clone(), value.clone());
        copy.merge(&Json::from(&patch));
        json_patch::merge(&mut expected, &patch);
        assert_eq!(copy, Json::from(expected), "seed {seed}");
        assert_eq!(Value::from(&original), value, "seed {seed}");
    }
}

#[test]
fn the_order_of_fields_does_not_matter_and_the_later_of_two_counts() {
    assert_eq!(object! { "b": 1, "a": "x", "b": 2 }, Json::from(json!({ "a": "x", "b": 2 })));
}
