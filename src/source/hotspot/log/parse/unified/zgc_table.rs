//! What the program allocated, from the table that ZGC logs under `gc+heap` after each collection.
//!
//! A cycle's sizes before and after leave out what was allocated while it ran, which on a busy JVM
//! is half of all. The table's columns are Mark Start, Mark End, Relocate Start and Relocate End.

use crate::source::hotspot::log::parse::scan::Scanner;

#[derive(Default)]
pub struct ZgcTable {
    /// At the start and at the end, in the latest `Used` row.
    used: Option<(u64, u64)>,
    /// What the previous collection left.
    left: Option<u64>,
    /// Since a cycle last took it. A major cycle can have several tables.
    allocated: Option<u64>,
}

impl ZgcTable {
    pub fn indented_row(&mut self, row: &[u8]) {
        if let Some(cells) = row.trim_ascii_start().strip_prefix(b"Used:") {
            let mut sizes = sizes(cells);
            self.used = sizes.next().zip(sizes.nth(2));
        }
    }

    /// Takes what follows `Allocated:`. The old generation's row tells only of promotion.
    pub fn allocated_row(&mut self, cells: &[u8], is_old: bool) {
        let Some(((found, left), during)) = self.used.take().zip(sizes(cells).last()) else {
            return;
        };
        let allocated = self.allocated.get_or_insert(0);
        if !is_old {
            let between = self.left.replace(left).map_or(0, |left| found.saturating_sub(left));
            *allocated = allocated.saturating_add(between).saturating_add(during);
        }
    }

    /// `None` if no table has come since the last call.
    pub fn take_allocated(&mut self) -> Option<u64> {
        self.allocated.take()
    }
}

/// Skips the percentages, and the dashes of empty cells.
fn sizes(cells: &[u8]) -> impl Iterator<Item = u64> {
    cells.split(u8::is_ascii_whitespace).filter_map(|word| Scanner(word).size())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(table: &mut ZgcTable, [found, during, left]: [u64; 3], is_old: bool) {
        let used = format!("     Used: {found}M (9%)  99M (9%)  99M (9%)  {left}M (9%)  99M (9%)");
        table.indented_row(used.as_bytes());
        table.allocated_row(format!(" -  1M (0%)  2M (1%)  {during}M (9%)  -").as_bytes(), is_old);
    }

    #[test]
    fn a_cycle_gets_what_came_between_and_during_young_collections_once() {
        let mut table = ZgcTable::default();
        add(&mut table, [50, 7, 20], false);
        add(&mut table, [60, 9, 30], false);
        assert_eq!(table.take_allocated(), Some((7 + 40 + 9) << 20));
        add(&mut table, [90, 5, 80], true);
        assert_eq!([table.take_allocated(), table.take_allocated()], [Some(0), None]);
        add(&mut table, [45, 3, 10], false);
        assert_eq!(table.take_allocated(), Some((15 + 3) << 20));
    }
}
