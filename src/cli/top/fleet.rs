//! The table of runtimes, with what is wrong with the selected one below it.

use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Row, Table, TableState, Wrap};

use super::columns::{COLUMNS, Column};
use super::notices::{self, wrapped_height};
use super::{filter, theme};
use crate::event::Name;
use crate::report::{Listing, Status, Summary};
use crate::units;

pub const NO_RUNTIMES: &str = "No runtimes yet. Start any JVM on the daemon's host, and it appears \
    within seconds. `tenured list` says why one cannot be seen, and `tenured demo` runs the daemon \
    with simulated ones.";

const GAP: usize = 2;
const NAME_COLUMN: usize = 1;
/// Other columns are dropped to keep this much of a long name.
const NAME_WIDTH: usize = 16;
/// No other column is wider.
const CELL_WIDTH: usize = 16;

pub struct FleetView {
    runtimes: Vec<Summary>,
    host_notices: Vec<Line<'static>>,
    /// By pid, so that the selection follows its runtime when the order changes.
    selected: Option<Name>,
    scroll: TableState,
    filter: String,
    sort_column: usize,
    pub is_reversed: bool,
    pub is_typing: bool,
}

impl FleetView {
    pub fn new(listing: Listing) -> Self {
        Self {
            runtimes: listing.every_runtime(),
            host_notices: notices::of_host(&listing),
            selected: None,
            scroll: TableState::new(),
            filter: String::new(),
            sort_column: 0,
            is_reversed: false,
            is_typing: false,
        }
    }

    pub fn refresh(&mut self, listing: Listing) {
        (self.runtimes, self.host_notices) = (listing.every_runtime(), notices::of_host(&listing));
    }

    pub fn selected(&self) -> Option<&Summary> {
        let rows = self.rows();
        rows.get(self.position(&rows)).copied()
    }

    pub fn move_by(&mut self, offset: isize) {
        let rows = self.rows();
        let to = self.position(&rows).saturating_add_signed(offset);
        self.selected = rows.get(to).or(rows.last()).map(|runtime| runtime.pid.clone());
    }

    pub fn sort_by_next(&mut self, offset: isize) {
        self.sort_column =
            (self.sort_column + COLUMNS.len()).wrapping_add_signed(offset) % COLUMNS.len();
        self.is_reversed = false;
    }

    pub fn edit_filter(&mut self, key: KeyCode) {
        match key {
            KeyCode::Char(letter) if !letter.is_control() => self.filter.push(letter),
            KeyCode::Backspace => _ = self.filter.pop(),
            KeyCode::Enter => self.is_typing = false,
            KeyCode::Esc => (self.filter, self.is_typing) = (String::new(), false),
            _ => {}
        }
    }

    fn rows(&self) -> Vec<&Summary> {
        let mut rows = filter::matching(&self.runtimes, &self.filter);
        rows.sort_by(|a, b| (COLUMNS[self.sort_column].order)(a, b));
        if self.is_reversed {
            rows.reverse();
        }
        rows
    }

    fn position(&self, rows: &[&Summary]) -> usize {
        rows.iter().position(|runtime| Some(&runtime.pid) == self.selected.as_ref()).unwrap_or(0)
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let rows = self.rows();
        let position = self.position(&rows);
        let mut notes = self.host_notices.clone();
        notes.extend(
            rows.get(position).into_iter().flat_map(|runtime| notices::of_runtime(runtime, true)),
        );
        let notes_height = wrapped_height(&notes, area.width).min(area.height / 3);
        let heights =
            [Constraint::Length(2), Constraint::Fill(1), Constraint::Length(notes_height)];
        let [census, body, below] = Layout::vertical(heights).areas(area);
        frame.render_widget(self.census(&rows), census);
        frame.render_widget(Paragraph::new(notes).wrap(Wrap { trim: false }), below);

        if rows.is_empty() {
            let why = if self.runtimes.is_empty() { NO_RUNTIMES } else { "Nothing matches." };
            return frame.render_widget(Paragraph::new(why).wrap(Wrap { trim: true }), body);
        }
        let table = self.table(&rows, body.width.into());
        self.scroll.select(Some(position));
        frame.render_stateful_widget(table, body, &mut self.scroll);
    }

    fn census(&self, runtimes: &[&Summary]) -> Line<'static> {
        let total = self.runtimes.len();
        let part =
            if runtimes.len() < total { format!("{} of ", runtimes.len()) } else { String::new() };
        let mut line = Line::from(part + &units::count(total as u64, "runtime"));
        if self.is_typing || !self.filter.is_empty() {
            line.push_span(format!("  /{}", self.filter).cyan());
            line.push_span(if self.is_typing { " ".reversed() } else { Span::default() });
        }
        for status in [Status::Critical, Status::Warning, Status::Unreadable, Status::Exited] {
            if let count @ 1.. = runtimes.iter().filter(|runtime| runtime.status == status).count()
            {
                let text = format!("  {count} {}", status.label());
                line.push_span(Span::styled(text, theme::status(status)));
            }
        }
        line
    }

    fn table(&self, rows: &[&Summary], width: usize) -> Table<'static> {
        let columns = fitting(rows, width, self.sort_column);
        let align = |column: &Column, line: Line<'static>| match column.is_number {
            true => line.right_aligned(),
            false => line,
        };
        let header = columns.iter().map(|&(at, _)| {
            let title = Span::from(COLUMNS[at].title).bold();
            let title = if at == self.sort_column { title.cyan().underlined() } else { title };
            align(&COLUMNS[at], title.into())
        });
        let rows = rows.iter().map(|runtime| {
            Row::new(columns.iter().map(|&(at, _)| {
                let column = &COLUMNS[at];
                let style = match at == 0 || runtime.status == Status::Exited {
                    true => theme::standing(runtime),
                    false => theme::figure(runtime, column.topic),
                };
                align(column, Line::styled((column.text)(runtime), style))
            }))
        });
        Table::new(rows, columns.iter().map(|&(_, width)| width as u16))
            .header(Row::new(header))
            .column_spacing(GAP as u16)
            .row_highlight_style(Style::reset().reversed())
    }
}

/// The columns that fit, each with its width. The name gets what the others leave.
fn fitting(rows: &[&Summary], available: usize, sorted_by: usize) -> Vec<(usize, usize)> {
    let natural = |column: &Column| {
        let widths = rows.iter().map(|runtime| Span::from((column.text)(runtime)).width());
        widths.fold(column.title.len(), usize::max)
    };
    let longest_name = natural(&COLUMNS[NAME_COLUMN]);
    let limit = |at| if at == NAME_COLUMN { NAME_WIDTH } else { CELL_WIDTH };
    let mut columns: Vec<_> = COLUMNS
        .iter()
        .enumerate()
        .map(|(at, column)| (at, natural(column).min(limit(at))))
        .collect();
    columns.retain(|&(at, _)| {
        at == sorted_by || rows.iter().any(|runtime| (COLUMNS[at].applies)(runtime))
    });
    let total = |columns: &[(usize, usize)]| {
        columns.iter().map(|(_, width)| width + GAP).sum::<usize>() - GAP
    };

    let is_needed = |at| at == NAME_COLUMN || (at == sorted_by && at != 0);
    while total(&columns) > available
        && let Some(least) = (columns.iter().map(|&(at, _)| at))
            .filter(|&at| !is_needed(at))
            .max_by_key(|&at| COLUMNS[at].priority)
    {
        columns.retain(|&(at, _)| at != least);
    }
    let spare = available.saturating_sub(total(&columns));
    for (_, width) in columns.iter_mut().filter(|(at, _)| *at == NAME_COLUMN) {
        *width = longest_name.min(*width + spare);
    }
    columns
}
