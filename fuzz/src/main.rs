//! Runs the target that `TENURED_FUZZ_TARGET` names under libFuzzer, which takes the arguments.
//! Without that variable, it lists each target with the length of its longest input.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process};

use tenured_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let Ok(name) = env::var("TENURED_FUZZ_TARGET") else {
        TARGETS.iter().for_each(|target| println!("{} {}", target.name, target.max_len));
        process::exit(0);
    };
    TARGETS.iter().find(|target| target.name == name).expect("a target has that name")
});

fn sow(target: &Target) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target.name);
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in (target.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: sow(&TARGET), |input: &[u8]| {
    (TARGET.run)(input);
});
