#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| jobwright_fuzz::index_sets(input));
