//! One runtime: its figures, its charts, and a list of pauses to choose from.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Row, Table, TableState, Wrap};

use super::columns::COLUMNS;
use super::notices::{self, wrapped_height};
use super::{charts, format, pause, theme};
use crate::event::Name;
use crate::report::{Detail, Pause, Status, Summary};
use crate::units;

/// Below these, the charts and then the list of pauses give way to the phases.
const HEIGHT_FOR_CHARTS: u16 = 15;
const WIDTH_FOR_LIST: u16 = 80;

const LIST_WIDTH: u16 = 26;

pub struct RuntimeView {
    detail: Detail,
    /// A copy, which stays on show after the daemon has let the pause or its phases go. Without
    /// one, the longest pause is shown.
    pinned: Option<Pause>,
    scroll: TableState,
    pub shows_finer: bool,
    /// In place of the charts and pauses.
    pub shows_background: bool,
}

impl RuntimeView {
    pub fn new(summary: Summary) -> Self {
        let detail = Detail { summary, ..Detail::default() };
        Self {
            detail,
            pinned: None,
            scroll: TableState::new(),
            shows_finer: true,
            shows_background: false,
        }
    }

    pub fn pid(&self) -> &Name {
        &self.detail.summary.pid
    }

    pub fn refresh(&mut self, mut detail: Detail) {
        // After a restart of the daemon, the same ids belong to other pauses.
        if detail.watch_id != self.detail.watch_id {
            self.pinned = None;
        }
        detail.pauses.splice(..0, detail.earlier_pauses.drain(..));
        if let Some(pinned) = &mut self.pinned
            && let Some(fresh) = detail.pauses.iter().find(|pause| pause.id == pinned.id)
            && fresh.phases.len() >= pinned.phases.len()
        {
            pinned.clone_from(fresh);
        }
        self.detail = detail;
    }

    pub fn follow_longest(&mut self) {
        self.pinned = None;
    }

    /// The list has the latest pause at the top.
    pub fn move_by(&mut self, offset: isize) {
        let pauses = &self.detail.pauses;
        let to = self.position().unwrap_or(pauses.len()).saturating_add_signed(offset);
        self.pinned = pauses.iter().rev().nth(to).or(pauses.first()).cloned();
    }

    fn chosen(&self) -> Option<&Pause> {
        let pauses = self.detail.pauses.iter();
        let longest = pauses.max_by(|a, b| a.duration_seconds.total_cmp(&b.duration_seconds));
        self.pinned.as_ref().or(longest)
    }

    fn position(&self) -> Option<usize> {
        let chosen = self.chosen()?.id;
        self.detail.pauses.iter().rev().position(|pause| pause.id == chosen)
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let summary = &self.detail.summary;
        let mut lines = vec![identity(summary), figures(summary)];
        lines.extend(notices::of_runtime(summary, true));
        if self.shows_background {
            lines.extend(background(&self.detail));
            return frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: true }), area);
        }
        let height = wrapped_height(&lines, area.width).min(area.height / 2);
        let [above, rest] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: true }), above);

        let chart_height =
            if rest.height < HEIGHT_FOR_CHARTS { 0 } else { (rest.height * 2 / 5).min(16) };
        let heights = [Constraint::Length(chart_height), Constraint::Fill(1)];
        let [chart_area, below] = Layout::vertical(heights).areas(rest);
        charts::draw(frame, chart_area, &self.detail, self.chosen());

        let has_list = below.width >= WIDTH_FOR_LIST;
        let widths = [
            Constraint::Length(if has_list { LIST_WIDTH.max(below.width / 4) } else { 0 }),
            Constraint::Fill(1),
        ];
        let [list, phases] =
            Layout::horizontal(widths).spacing(2 * u16::from(has_list)).areas(below);
        let title = if self.pinned.is_some() { "Chosen pause" } else { "Longest pause" };
        let block = theme::section(title.bold());
        if let Some(chosen) = self.chosen() {
            pause::draw(frame, block.inner(phases), chosen, &self.detail, self.shows_finer);
        }
        frame.render_widget(block, phases);
        self.scroll.select(self.position());
        frame.render_stateful_widget(pause_list(&self.detail), list, &mut self.scroll);
    }
}

fn identity(runtime: &Summary) -> Line<'_> {
    let up = if runtime.status == Status::Exited { "ran" } else { "up" };
    let uptime = format::span(runtime.uptime_seconds as f32);
    Line::from(vec![
        runtime.application.as_str().bold(),
        Span::styled(format!("  {}", runtime.status.label()), theme::standing(runtime)),
        format!("  pid {}  {}  {up}\u{a0}{uptime}", runtime.pid, runtime.description()).dim(),
    ])
}

fn figures(runtime: &Summary) -> Line<'static> {
    let measures = COLUMNS.iter().skip_while(|column| column.title != "HEAP");
    let measures = measures.filter(|column| (column.applies)(runtime)).map(|column| {
        let value = Span::styled((column.text)(runtime), theme::figure(runtime, column.topic));
        (column.title.to_lowercase(), value)
    });
    let process = runtime.process.as_ref();
    let others = [
        ("resident", process.map(|process| format::whole_bytes(process.resident_bytes))),
        (
            "memory\u{a0}limit",
            process.and_then(|process| process.memory_limit_bytes).map(format::whole_bytes),
        ),
        ("cpu\u{a0}limit", process.and_then(|process| process.cpu_limit_cores).map(units::digits)),
    ];
    let others =
        others.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into())));
    // The space does not break, so a narrow screen keeps each name with its value.
    let spans = |(name, value)| [format!("{name}\u{a0}").dim(), value, "  ".into()];
    measures.chain(others).flat_map(spans).collect()
}

/// How the runtime is set up, why its heap has no forecast, and what could not be judged.
fn background(detail: &Detail) -> Vec<Line<'static>> {
    let settings: Vec<_> =
        detail.settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let settings =
        if settings.is_empty() { "None is known.".to_owned() } else { settings.join("  ") };
    let mut lines = vec![Line::default(), "Settings".bold().into(), settings.into()];
    if let Some(why) = &detail.summary.why_no_heap_exhaustion {
        let title = "No forecast of a full heap".bold();
        lines.extend([Line::default(), title.into(), why.to_string().into()]);
    }
    if !detail.unjudged.is_empty() {
        lines.extend([Line::default(), "Could not be judged".bold().into()]);
        lines.extend(
            detail.unjudged.iter().map(|rule| format!("{}: {}", rule.rule, rule.text).into()),
        );
    }
    lines
}

fn pause_list(detail: &Detail) -> Table<'static> {
    let rows = detail.pauses.iter().rev().map(|kept| {
        let mark = if kept.duration_estimated { "~" } else { "" };
        Row::new([
            Line::from(pause::age(kept, detail)).dim().right_aligned(),
            Line::from(format!("{mark}{}", format::duration(kept.duration_seconds)))
                .right_aligned(),
            Line::styled(pause::name(kept), theme::kind(kept.kind)),
        ])
    });
    Table::new(rows, [Constraint::Length(5), Constraint::Length(7), Constraint::Fill(1)])
        .block(theme::section(Line::from(vec!["Pauses".bold(), " by age".dim()])))
        .row_highlight_style(Style::reset().reversed())
}
