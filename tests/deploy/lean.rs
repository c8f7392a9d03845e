//! The lean preset's list, against what the rules and dashboards query. `panels` tries it live.

use std::collections::BTreeSet;

use regex_lite::Regex;
use tenured::metric::{Metric, Shape};
use tenured_testkit::assert_golden;

use crate::{dashboards, read};

const LIST: &str = "src/export/lean.txt";
const HEADING: &str = "# Generated from the rules and dashboards: cargo xtask bless\n";

fn is_named(metric: &Metric, series: &str) -> bool {
    let suffix = series.strip_prefix(metric.name);
    suffix == Some("")
        || metric.shape == Shape::Histogram && matches!(suffix, Some("_bucket" | "_count" | "_sum"))
}

/// A line of the list for each selector in `text`. Only matchers with plain values narrow one.
fn selectors(text: &str) -> BTreeSet<String> {
    let selector = Regex::new(r"(?:^|[^:\w])tenured_(\w+)(\{[^}]*\})?").unwrap();
    let matcher = Regex::new(r#"(\w+)(=|=~|!=|!~)"([\w|]*)""#).unwrap();
    let lines = selector.captures_iter(text).filter_map(|found| {
        let metric = tenured::export::metrics().find(|metric| is_named(metric, &found[1]))?;
        let matchers = matcher.captures_iter(found.get(2).map_or("", |braces| braces.as_str()));
        let conditions =
            matchers.filter(|matcher| metric.labels.contains(&&matcher[1])).map(|matcher| {
                format!(
                    " {}{}={}",
                    &matcher[1],
                    if matcher[2].starts_with('!') { "!" } else { "" },
                    &matcher[3]
                )
            });
        Some(format!("{}{}", metric.name, String::from_iter(conditions)))
    });
    let lines = BTreeSet::from_iter(lines);
    let is_needed =
        |line: &&String| line.split_once(' ').is_none_or(|(name, _)| !lines.contains(name));
    lines.iter().filter(is_needed).cloned().collect()
}

#[test]
fn selectors_are_narrowed_only_by_plain_values_of_their_own_labels() {
    let query = r#"rate(tenured_gc_pause_seconds_sum{job="a", kind=~"$kind"}[1m])
        / tenured_gc_pause_window_seconds{kind!="full", percentile=~"99|100"}
        or tenured_runtime_info{collector="g1"} or tenured_runtime_info
        or application:tenured_heap_used_bytes"#;
    assert_eq!(
        Vec::from_iter(selectors(query)),
        [
            "gc_pause_seconds",
            "gc_pause_window_seconds kind!=full percentile=99|100",
            "runtime_info"
        ]
    );
}

#[test]
fn golden_lean_list_is_what_the_rules_and_dashboards_query() {
    let rules = read("deploy/prometheus/rules.yml");
    let rules = rules.lines().filter(|line| !line.trim_start().starts_with('#')).map(str::to_owned);
    let queried = selectors(&Vec::from_iter(rules.chain(dashboards::queries())).join("\n"));
    let listed = BTreeSet::from_iter(read(LIST).lines().skip(1).map(str::to_owned));
    println!("The preset lacks {:#?}", &queried - &listed);
    println!("Nothing queries {:#?}", &listed - &queried);
    assert_golden(LIST, &queried.iter().fold(HEADING.to_owned(), |list, line| list + line + "\n"));
}
