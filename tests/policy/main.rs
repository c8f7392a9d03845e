//! The policy model in the real daemon, fed by real JVMs and by a publisher.
//!
//! Expected values come from the JVM's log, read here with regular expressions of its own, and from
//! [`oracle`], which shares no code with the model.

mod cms;
mod forecasts;
mod g1;
mod oracle;
mod publisher;

use regex_lite::Regex;
use tenured_testkit::{Daemon, Scrape, daemon};

fn daemon_with_detail() -> Daemon {
    daemon!().config("metrics.enable = ['phase_detail']").start()
}

/// The groups of each match, as numbers.
fn numbers<const N: usize>(text: &str, pattern: &str) -> Vec<[f64; N]> {
    let pattern = Regex::new(pattern).unwrap();
    pattern
        .captures_iter(text)
        .map(|found| found.extract().1.map(|group| group.parse().unwrap()))
        .collect()
}

/// The one series that `selector`, such as `gc_cost_ratio kind=young`, picks out.
#[track_caller]
fn value(scrape: &Scrape, selector: &str) -> f64 {
    let mut words = selector.split(' ');
    let name = words.next().unwrap();
    let labels = words.map(|word| word.split_once('=').unwrap());
    let matching = labels.fold(scrape.clone(), |rest, (label, value)| rest.with(label, value));
    match Vec::from_iter(matching.named(name))[..] {
        [only] => only.value,
        ref found => panic!("{selector} has {} series in\n{scrape}", found.len()),
    }
}

/// One test for each JDK, so that each can be run and can fail by itself.
macro_rules! on_jdks {
    ($check:ident: $($name:ident = $version:literal),*) => {
        $(#[test]
        fn $name() {
            $check(&tenured_testkit::need!(tenured_testkit::Jdk::find($version)));
        })*
    };
}
use on_jdks;
