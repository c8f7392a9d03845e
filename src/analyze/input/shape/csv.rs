//! A table of log lines, as a log store or a spreadsheet exports it.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::{Filter, Worth, lines, position};

const DELIMITERS: [u8; 3] = *b",;\t";
const COLUMNS_MAX: usize = 256;
/// A title, a last row that is cut, and the like.
const ODD_ROWS_MAX: usize = 4;

/// Passes on the cells of one column, a line for each.
pub struct Column {
    delimiter: u8,
    wanted: usize,
    cells: Cells,
    /// The cell so far, while it may be the column's heading, which is one word.
    heading: Option<Vec<u8>>,
}

pub fn detect(sample: &[u8]) -> Option<Column> {
    let likely = DELIMITERS.into_iter().filter(|&delimiter| may_part_columns(sample, delimiter));
    let columns = likely.flat_map(|delimiter| {
        let texts = table(sample, delimiter).unwrap_or_default().into_iter().enumerate();
        texts
            .map(move |(index, text)| (Worth::of(&text), collection_lines(&text), delimiter, index))
    });
    let (worth, kept, delimiter, wanted) = columns.max()?;
    // A log's own commas can cut nearly all of its lines in the same place.
    let loses_nothing = || worth >= Worth::of(sample) && kept >= collection_lines(sample);
    (worth.is_gc_log && loses_nothing()).then(|| Column::new(delimiter, wanted))
}

/// A log's own lines soon show that they are no table, or that each column has less than they have.
fn may_part_columns(sample: &[u8], delimiter: u8) -> bool {
    const GLANCE_LEN: usize = 16 << 10;
    if sample.len() <= GLANCE_LEN {
        return true;
    }
    let glance = &sample[..GLANCE_LEN];
    table(glance, delimiter).is_some_and(|columns| {
        let as_it_is = Worth::of(glance);
        columns.iter().any(|text| Worth::of(text) >= as_it_is)
    })
}

fn collection_lines(text: &[u8]) -> usize {
    lines(text).filter_map(position).count()
}

/// The text of each column, if the rows agree on how many there are.
fn table(sample: &[u8], delimiter: u8) -> Option<Vec<Vec<u8>>> {
    let (mut texts, mut rows_by_width) = (vec![Vec::new(); COLUMNS_MAX], [0; COLUMNS_MAX]);
    Cells::new(delimiter).feed(sample, |index, text, end| {
        let index = index.min(COLUMNS_MAX - 1);
        texts[index].extend_from_slice(text);
        texts[index].extend(end.map(|_| b'\n'));
        rows_by_width[index] += usize::from(end == Some(End::Row));
    });
    let (last, rows) = rows_by_width.into_iter().enumerate().max_by_key(|&(_, rows)| rows)?;
    let odd_rows = rows_by_width.iter().sum::<usize>() - rows;
    let is_quoted = || lines(sample).filter(|line| line.starts_with(b"\"")).count() > rows / 2;
    texts.truncate(last + 1);
    (odd_rows <= ODD_ROWS_MAX.min(rows / 2) && (last > 0 || is_quoted())).then_some(texts)
}

impl Column {
    fn new(delimiter: u8, wanted: usize) -> Self {
        Self { delimiter, wanted, cells: Cells::new(delimiter), heading: Some(Vec::new()) }
    }
}

/// A copy starts afresh.
impl Clone for Column {
    fn clone(&self) -> Self {
        Self::new(self.delimiter, self.wanted)
    }
}

impl Filter for Column {
    fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        const HEADING_MAX: usize = 64;
        self.cells.feed(bytes, |index, text, end| {
            if index != self.wanted {
                return;
            }
            if let Some(mut cell) = self.heading.take() {
                cell.extend_from_slice(text);
                if cell.len() <= HEADING_MAX && !cell.contains(&b' ') {
                    self.heading = end.is_none().then_some(cell);
                    return;
                }
                out.append(&mut cell);
            } else {
                out.extend_from_slice(text);
            }
            out.extend(end.map(|_| b'\n'));
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Cell,
    Row,
}

struct Cells {
    reader: Reader,
    index: usize,
}

impl Cells {
    fn new(delimiter: u8) -> Self {
        Self { reader: ReaderBuilder::new().delimiter(delimiter).build(), index: 0 }
    }

    /// Calls `take` with each piece of each cell: its column, its text, and what it ends.
    fn feed(&mut self, mut bytes: &[u8], mut take: impl FnMut(usize, &[u8], Option<End>)) {
        let mut piece = [0; 1 << 10];
        while !bytes.is_empty() {
            let (result, read, written) = self.reader.read_field(bytes, &mut piece);
            let (end, next) = match result {
                ReadFieldResult::Field { record_end: true } => (Some(End::Row), 0),
                ReadFieldResult::Field { record_end: false } => (Some(End::Cell), self.index + 1),
                _ => (None, self.index),
            };
            take(self.index, &piece[..written], end);
            (self.index, bytes) = (next, &bytes[read..]);
        }
    }
}
