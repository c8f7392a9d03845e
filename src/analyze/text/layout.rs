//! Tables, lists and small charts, in plain text that survives a pipe or a ticket.

use std::fmt::{self, Display, Formatter};

use comfy_table::{CellAlignment, presets};

const WIDTH: usize = 100;

/// Prints nothing while it has no rows. Its first heading is its title.
pub struct Table {
    table: comfy_table::Table,
}

impl Table {
    /// Columns hold figures, set to the right, unless they are the first or start with `<`.
    pub fn new(headings: &[&str]) -> Self {
        let mut table = comfy_table::Table::new();
        table
            .load_preset(presets::NOTHING)
            .set_header(headings.iter().map(|heading| heading.trim_start_matches('<')));
        for (place, (column, heading)) in table.column_iter_mut().zip(headings).enumerate() {
            column.set_padding((0, 2));
            if place > 0 && !heading.starts_with('<') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Self { table }
    }

    /// `depth` indents the label.
    pub fn row(&mut self, depth: usize, label: &str, cells: impl IntoIterator<Item = String>) {
        let label = format!("{:indent$}{label}", "", indent = 2 * (depth + 1));
        self.table.add_row([label].into_iter().chain(cells).collect::<Vec<_>>());
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.table.is_empty() { Ok(()) } else { writeln!(f, "\n{}", self.table.trim_fmt()) }
    }
}

/// A table of labels and values, without the values that are unknown.
pub fn facts<'a>(title: &str, rows: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Table {
    let mut table = Table::new(&[title, "<"]);
    for (label, value) in rows {
        if let Some(value) = value {
            table.row(0, label, [value]);
        }
    }
    table
}

pub fn bullets(f: &mut Formatter, title: &str, items: &[String]) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "\n{title}")?;
    }
    items.iter().try_for_each(|item| paragraph(f, "  - ", item))
}

/// Wraps `text` to the right of `lead`, which starts its first line.
pub fn paragraph(f: &mut Formatter, lead: &str, text: &str) -> fmt::Result {
    let mut line = lead.to_owned();
    for word in text.split(' ') {
        if line.len() > lead.len() && line.len() + word.len() > WIDTH {
            writeln!(f, "{}", line.trim_end())?;
            line = " ".repeat(lead.len());
        }
        line = format!("{line}{word} ");
    }
    writeln!(f, "{}", line.trim_end())
}

pub fn bar(share: f64) -> String {
    const FULL_LEN: f64 = 20.0;
    "█".repeat((share.clamp(0.0, 1.0) * FULL_LEN).round() as usize)
}

/// A chart from zero to the highest value, and that value. Where one is unknown, it has a dot.
pub fn sparkline(values: &[Option<f64>]) -> Option<(String, f64)> {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let top = values.iter().flatten().copied().reduce(f64::max).filter(|&top| top > 0.0)?;
    let level = |value: f64| LEVELS[(value / top * (LEVELS.len() - 1) as f64).round() as usize];
    Some((values.iter().map(|value| value.map_or('·', level)).collect(), top))
}
