//! A runtime's charts, as many as the width allows: pauses, the heap, promotion, process memory.

use ratatui::Frame;
use ratatui::layout::{Alignment, Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Chart, Dataset, GraphType};

use super::{format, theme};
use crate::event::Kind;
use crate::report::{Detail, Pause};

const CHART_WIDTH: u16 = 40;

/// A pause this many times the usual one would flatten the rest on a linear scale.
const RANGE_FOR_LOGARITHM: f32 = 15.0;

struct Plot {
    title: &'static str,
    traces: Vec<Trace>,
    format: fn(f32) -> String,
    is_logarithmic: bool,
}

struct Trace {
    label: Option<&'static str>,
    style: Style,
    shape: (Marker, GraphType),
    points: Vec<(f64, f32)>,
}

const DOTS: (Marker, GraphType) = (Marker::Dot, GraphType::Scatter);
const LINE: (Marker, GraphType) = (Marker::Braille, GraphType::Line);

pub fn draw(frame: &mut Frame, area: Rect, runtime: &Detail, chosen: Option<&Pause>) {
    let now = runtime.summary.uptime_seconds;
    let first_sample = runtime.heap.first().map(|sample| sample.sampled_at);
    let first = runtime.pauses.first().map(|pause| pause.started_at).or(first_sample);
    let span = [first.unwrap_or(now).min(now - 1.0), now];

    let plots =
        [pauses(runtime, chosen), heap(runtime), promotion(runtime), memory(runtime)].into_iter();
    let plots = plots.filter(|plot| plot.traces.iter().any(|trace| !trace.points.is_empty()));
    let plots: Vec<_> = plots.take((area.width / CHART_WIDTH).max(1).into()).collect();
    let shares = (0..plots.len()).map(|at| Constraint::Fill(if at == 0 { 4 } else { 3 }));
    for (plot, area) in plots.iter().zip(&*Layout::horizontal(shares).spacing(2).split(area)) {
        plot.draw(frame, *area, span);
    }
}

fn over_time(runtime: &Detail, value: impl Fn(&Pause) -> Option<f32>) -> Vec<(f64, f32)> {
    runtime.pauses.iter().filter_map(|pause| Some((pause.started_at, value(pause)?))).collect()
}

fn pauses(runtime: &Detail, chosen: Option<&Pause>) -> Plot {
    let count = |kind: &Kind| runtime.pauses.iter().filter(|pause| pause.kind == *kind).count();
    let commonest = Kind::ALL.into_iter().max_by_key(count);
    let average = |label, style, value: fn(&Pause) -> Option<f32>| {
        let points =
            over_time(runtime, |pause| value(pause).filter(|_| Some(pause.kind) == commonest));
        Trace { label: Some(label), style, shape: LINE, points }
    };
    let mut traces = vec![
        average("padded", Style::new().dark_gray(), |pause| pause.padded_avg_seconds),
        average("average", Style::new().cyan(), |pause| pause.avg_seconds),
    ];
    traces.extend(Kind::ALL.map(|kind| Trace {
        label: Some(kind.label()),
        style: theme::kind(kind),
        shape: DOTS,
        points: over_time(runtime, |pause| (pause.kind == kind).then_some(pause.duration_seconds)),
    }));
    traces.extend(chosen.map(|pause| Trace {
        label: None,
        style: theme::kind(pause.kind),
        shape: (Marker::Block, GraphType::Scatter),
        points: vec![(pause.started_at, pause.duration_seconds)],
    }));

    let mut lengths: Vec<_> = runtime.pauses.iter().map(|pause| pause.duration_seconds).collect();
    lengths.sort_by(f32::total_cmp);
    let is_logarithmic = lengths
        .last()
        .is_some_and(|longest| *longest > RANGE_FOR_LOGARITHM * lengths[(lengths.len() - 1) / 2]);
    Plot { title: "Pauses", traces, format: format::duration, is_logarithmic }
}

fn heap(runtime: &Detail) -> Plot {
    let edges = runtime.pauses.iter().filter_map(|pause| {
        Some(
            [pause.heap_before_bytes?, pause.heap_after_bytes?]
                .map(|bytes| (pause.started_at, bytes)),
        )
    });
    // Sizes taken at the pauses give the true sawtooth, which a sample's rougher time would spoil.
    let mut used: Vec<_> = edges.flatten().collect();
    let last_edge = used.last().map_or(f64::MIN, |(at, _)| *at);
    let samples = runtime.heap.iter().map(|sample| (sample.sampled_at, sample.used_bytes));
    used.extend(samples.filter(|(at, _)| *at > last_edge));
    let sampled_from = runtime.heap.first().map_or(f64::MAX, |sample| sample.sampled_at);
    let earlier = runtime.timeline.iter().filter(|stretch| stretch.to_at < sampled_from);
    let old = (earlier.filter_map(|stretch| Some((stretch.from_at, stretch.old_low_bytes?))))
        .chain(
            runtime
                .heap
                .iter()
                .filter_map(|sample| Some((sample.sampled_at, sample.old_used_bytes?))),
        );
    let traces = vec![
        Trace { label: Some("used"), style: Style::new().blue(), shape: LINE, points: used },
        Trace {
            label: Some("old"),
            style: Style::new().green(),
            shape: LINE,
            points: old.collect(),
        },
    ];
    Plot { title: "Heap", traces, format: format::bytes, is_logarithmic: false }
}

fn promotion(runtime: &Detail) -> Plot {
    let trace = |label, style, shape, value: fn(&Pause) -> Option<f32>| {
        let points = over_time(runtime, |pause| pause.promotion_padded_avg_bytes.and(value(pause)));
        Trace { label, style, shape, points }
    };
    let traces = vec![
        trace(Some("padded"), Style::new().dark_gray(), LINE, |pause| {
            pause.promotion_padded_avg_bytes
        }),
        trace(Some("headroom"), Style::new().green(), LINE, |pause| pause.old_headroom_bytes),
        trace(None, Style::new().blue(), DOTS, |pause| pause.promoted_bytes),
    ];
    Plot { title: "Promotion", traces, format: format::bytes, is_logarithmic: true }
}

fn memory(runtime: &Detail) -> Plot {
    let points = runtime
        .timeline
        .iter()
        .filter_map(|stretch| Some((stretch.from_at, stretch.resident_bytes?)));
    let trace =
        Trace { label: None, style: Style::new().magenta(), shape: LINE, points: points.collect() };
    Plot { title: "Resident", traces: vec![trace], format: format::bytes, is_logarithmic: false }
}

impl Plot {
    fn draw(&self, frame: &mut Frame, area: Rect, span: [f64; 2]) {
        let scale = |value: f32| f64::from(if self.is_logarithmic { value.ln() } else { value });
        let unscale = |y: f64| (if self.is_logarithmic { y.exp() } else { y }) as f32;
        let scaled = |trace: &Trace| -> Vec<_> {
            let points = trace.points.iter().map(|&(at, value)| (at.min(span[1]), scale(value)));
            points.filter(|(at, y)| *at >= span[0] && y.is_finite()).collect()
        };
        let points: Vec<_> = self.traces.iter().map(scaled).collect();
        let heights = points.iter().flatten().map(|(_, y)| *y);
        let Some(top) = heights.clone().reduce(f64::max) else { return };
        let bottom = if self.is_logarithmic { heights.fold(top - 1.0, f64::min) } else { 0.0 };

        let length = format::span((span[1] - span[0]) as f32);
        let mut title = Line::from(format!("{}, {length}", self.title).bold());
        let mut datasets = Vec::new();
        let drawn = self.traces.iter().zip(&points).filter(|(_, points)| !points.is_empty());
        for (trace, points) in drawn {
            title.extend(trace.label.map(|label| Span::styled(format!(" {label}"), trace.style)));
            let (marker, shape) = trace.shape;
            let dataset = Dataset::default().marker(marker).graph_type(shape);
            datasets.push(dataset.style(trace.style).data(points));
        }
        let sizes = [bottom, top].map(|y| (self.format)(unscale(y)).dim());
        let chart = Chart::new(datasets)
            .block(theme::section(title))
            .x_axis(Axis::default().bounds(span))
            .y_axis(
                Axis::default()
                    .bounds([bottom, top])
                    .labels_alignment(Alignment::Right)
                    .labels(sizes)
                    .dim(),
            );
        frame.render_widget(chart, area);
    }
}
