//! What the daemon costs, beside its peers in the same run.
//!
//! `cargo bench --bench overhead [-- SECTION...]`, as root, on a machine that is otherwise idle.
//! It runs in namespaces of its own, so that its daemons see only the runtimes that it starts.

mod bystander;
mod cost;
mod fidelity;
#[path = "../../tests/sturdiness/trials/isolation.rs"]
mod isolation;
mod load;
mod runtimes;
mod scrape;
mod stand_ins;
mod usage;

use std::fmt::Display;

const SECTIONS: [(&str, fn()); 12] = [
    ("idle", cost::idle),
    ("one", cost::one_jvm),
    ("hundred", cost::hundred_runtimes),
    ("thousand", cost::thousand_jvms),
    ("scale", cost::scaling),
    ("scrape", scrape::beside_node_exporter),
    ("series", scrape::series_per_runtime),
    ("singly", fidelity::pauses_seen_singly),
    ("burst", fidelity::highest_publishing_rate),
    ("bystander", bystander::with_and_without),
    ("go", runtimes::idle_go_programs),
    ("others", runtimes::scan_of_other_processes),
];

fn main() {
    stand_ins::act_if_asked();
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with("--")));
    let wanted = Vec::from_iter(arguments.iter().map(String::as_str));
    let names = SECTIONS.map(|(name, _)| name);
    assert!(wanted.iter().all(|name| names.contains(name)), "the sections are {names:?}");
    isolation::isolated(&wanted, || {
        for (name, section) in SECTIONS {
            if wanted.is_empty() || wanted.contains(&name) {
                println!("\n{name}");
                section();
            }
        }
    });
}

fn row(what: impl Display, figures: impl Display) {
    println!("  {:<46}{figures}", what.to_string());
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

/// Prints our figure and a peer's, with their ratio and the most that it should be.
fn compare(what: &str, unit: &str, ours: f64, (peer, theirs): (&str, f64), target: f64) {
    let ratio = ours / theirs;
    let figures = format!("{ours:.2} {unit}, {peer} {theirs:.2} {unit}");
    row(
        what,
        format!("{figures}: {ratio:.2}x (at most {target:.2}x: {})", verdict(ratio <= target)),
    );
}
