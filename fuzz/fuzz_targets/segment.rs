#![no_main]

use tenured_fuzz::{segment, sow};

libfuzzer_sys::fuzz_target!(init: sow("segment", segment::seeds()), |input: &[u8]| {
    segment::run(input);
});
