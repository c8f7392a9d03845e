#![no_main]

use tenured_fuzz::{perfdata, sow};

libfuzzer_sys::fuzz_target!(init: sow("perfdata", perfdata::seeds()), |input: &[u8]| {
    perfdata::run(input);
});
