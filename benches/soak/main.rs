//! The soak: `cargo bench --bench soak [-- TRIAL]`, as root. See `docs/sturdiness.md`.

#[path = "../../tests/sturdiness/trials/mod.rs"]
mod trials;

use std::time::Duration;

use clap::{Parser, ValueEnum};
use tenured_testkit::{Jdk, go_puppet, tool};
use trials::{churn, restart, upsets};

const HOW: &str = "`cargo xtask install` installs what the soak needs";
const ROUNDS: u64 = 5;
/// What the allocator may keep, and the steady runtimes' histories may gain.
const MEMORY_SLACK_KIB: u64 = 2048;

#[derive(Parser)]
struct Options {
    /// Runs this trial alone.
    trial: Option<Trial>,
    /// Decides the fate of each runtime.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many come and go. Two in a hundred are JVMs.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(500..))]
    runtimes: u64,
    /// Passed by Cargo.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Trial {
    Churn,
    Restart,
    FullArea,
    SteppedClock,
    Suspension,
}

fn main() {
    trials::act_if_asked();
    let options = Options::parse();
    assert!(rustix::process::geteuid().is_root(), "the soak needs root, for its namespaces");
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    trials::isolated(&arguments.iter().map(String::as_str).collect::<Vec<_>>(), || {
        let trials = Trial::value_variants().iter();
        for &trial in trials.filter(|&&trial| options.trial.is_none_or(|chosen| chosen == trial)) {
            run(trial, &options);
        }
    });
}

fn run(trial: Trial, options: &Options) {
    let jdk = Jdk::find(17).expect(HOW);
    match trial {
        Trial::Churn => {
            let others = Jdk::VERSIONS.into_iter().filter(|&version| version != jdk.version);
            let others: Vec<_> = others.filter_map(Jdk::find).collect();
            churn(options, &[vec![jdk], others].concat());
        }
        // Long enough for the regression rules to have a baseline.
        Trial::Restart => {
            restart::run(&jdk, &tool("prometheus").expect(HOW), Duration::from_secs(45), 20);
        }
        Trial::FullArea => upsets::full_area(),
        Trial::SteppedClock => upsets::stepped_clock(&jdk, &upsets::find_faketime().expect(HOW)),
        Trial::Suspension => upsets::suspension(&jdk),
    }
}

fn churn(options: &Options, jdks: &[Jdk]) {
    let (seed, runtimes) = (options.seed, options.runtimes / ROUNDS);
    let (jvms, go_puppet) = (runtimes / 100, &go_puppet("1.26", &[]).expect(HOW));
    let plan = churn::Plan {
        seed,
        rounds: ROUNDS,
        runtimes,
        jvms,
        replicas: 3 * jvms,
        at_once: 48,
        jdks,
        go_puppet,
    };
    let footprints = churn::run(&plan);
    // The first round fills the daemon's memory of exits, which lasts for longer than the soak.
    let (first, last) = (footprints[1].memory_kib, footprints[ROUNDS as usize].memory_kib);
    assert!(last <= first + MEMORY_SLACK_KIB, "memory went from {first} KiB to {last} KiB");
}
