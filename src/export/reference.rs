//! Writes `docs/metrics.md` from the declarations.

use std::fmt::{self, Write};

use super::metrics;
use crate::metric::{Group, PREFIX};
use crate::own::OWN;
use crate::problem::Reason;
use crate::{collector, source};

const INTRODUCTION: &str = "\
# Metrics

<!-- Generated from the declarations in the source: cargo xtask bless -->

Every series of a runtime has the labels `application` and `pid`, and any that a
[rule](names.md#rules) adds. An unknown value has no series. Counters and histograms count from the
moment the daemon first saw the runtime, unless they say otherwise. `[metrics]` in the
[configuration](configuration.md) switches groups on and off, and [Series](series.md) says how to
export fewer.
";

const TABLE_HEAD: &str = "| Metric | Type | Labels | Meaning |\n| --- | --- | --- | --- |";

pub(super) fn reasons() -> impl Iterator<Item = &'static Reason> {
    source::reasons()
        .chain(collector::REASONS.iter().copied())
        .filter(|reason| reason.is_exported())
}

pub fn reference() -> String {
    let mut page = String::from(INTRODUCTION);
    write_tables(&mut page).expect("writing to a string cannot fail");
    page
}

fn write_tables(page: &mut String) -> fmt::Result {
    for (group, by_default, summary) in Group::ALL {
        let name = serde_json::to_string(&group).map_err(|_| fmt::Error)?.replace('"', "`");
        let state = if by_default { "" } else { " Off by default." };
        writeln!(page, "\n## Group {name}\n\n{summary}.{state}\n\n{TABLE_HEAD}")?;
        for metric in metrics().filter(|metric| metric.group == group) {
            let shape = metric.shape.type_name();
            write_row(
                page,
                &format!("{PREFIX}{}", metric.name),
                shape,
                metric.labels,
                metric.help,
            )?;
        }
    }

    writeln!(page, "\n## The daemon\n\nBeside the usual `process_*` metrics:\n\n{TABLE_HEAD}")?;
    for (shape, collector) in OWN.declared() {
        for desc in collector.desc() {
            write_row(page, &desc.fq_name, shape, &desc.variable_labels, &desc.help)?;
        }
    }

    writeln!(page, "\n## Problem reasons\n")?;
    writeln!(page, "The values of `reason` on the problem and error metrics.\n")?;
    writeln!(page, "| Reason | Meaning | Fix |\n| --- | --- | --- |")?;
    reasons().try_for_each(|reason| {
        writeln!(page, "| `{}` | {} | {} |", reason.label, reason.meaning, reason.fix)
    })
}

fn write_row(
    page: &mut String,
    name: &str,
    shape: &str,
    labels: &[impl fmt::Display],
    help: &str,
) -> fmt::Result {
    let labels: Vec<_> = labels.iter().map(|label| format!("`{label}`")).collect();
    writeln!(page, "| `{name}` | {shape} | {} | {help} |", labels.join(", "))
}
