//! The fuzz targets, on their seeds.

#[path = "../../fuzz/src/lib.rs"]
#[allow(dead_code, reason = "the stories' pauses are for `tests/runtimes`")]
mod targets;

use targets::TARGETS;
use tenured_testkit::{need, tool};

/// A seed that stops at a checksum or a bad offset would leave the fuzzer with nothing to go on.
#[test]
fn every_target_understands_its_seeds() {
    for packer in ["gzip", "xz", "zstd", "bzip2"] {
        need!(tool(packer));
    }
    for target in TARGETS {
        let (name, seeds) = (target.name, (target.seeds)());
        let longest = seeds.iter().map(Vec::len).max().unwrap();
        assert!(longest <= target.max_len, "{name} has a seed of {longest} bytes");
        let understood = seeds.iter().filter(|seed| (target.run)(seed) > 0).count();
        // Most runs of a log's lines lie within a pause.
        let expected = if name == "log" { 100 } else { seeds.len() };
        assert!(understood >= expected, "{name} understands {understood} of {}", seeds.len());
        assert_eq!((target.run)(b""), 0, "{name}");
    }
}
