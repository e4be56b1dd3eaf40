#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| jobwright_fuzz::scenarios(input));
