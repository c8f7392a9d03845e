// One subject's charts, which share a time axis and zoom together.

/** @import { Plot, Trace } from "../chart.js" */
/** @import { Kind, Series, Size, Span, Subject } from "./model.js" */
import { Chart } from "../chart.js";
import { el } from "../dom.js";
import * as format from "../format.js";
import { Axis } from "./axis.js";
import { Bins } from "./bins.js";
import { KINDS } from "./model.js";

/** A pause this many times the short ones would flatten the rest on a linear scale. */
const RANGE_FOR_LOGARITHM = 15;
/** A limit this many times the heap's peak would flatten the heap. */
const LIMIT_DRAWN_WITHIN = 4;
/** Among more dots than this, only those of a rare kind are drawn large. */
const [DOTS_MAX, RARE_UP_TO] = [400, 40];
/** Of each log's phases, and of the style sheet's colours for them. */
const [PHASES_COLOURED, COLOURS] = [7, 10];
const NO_TIMES = "No pause with a time is known.";

/** @typedef {Pick<Plot, "times" | "values" | "describe" | "whenEmpty" | "logarithmic">} Content */
/** @typedef {{ series: Series, axis: Axis, span: Span, bins: Bins }} View */

/**
 * @typedef {object} Panel
 * @property {string} title
 * @property {"bytes" | "duration" | "percent" | "byteRate"} unit
 * @property {Trace[]} traces
 * @property {(view: View) => Content} content
 */

/** @typedef {(kind: Kind | undefined, phase: string) => string} PhaseColours */

/** A phase has one colour throughout a report. @param {Subject[]} subjects @returns {PhaseColours} */
export function phaseColours(subjects) {
  const rows = subjects.flatMap(({ kinds }) => kinds);
  return (kind, phase) => {
    const ranked = rows
      .filter((row) => row.kind === kind)
      .map((row) => row.phases.filter(({ name }) => name !== "other"));
    const names = new Set(
      ranked.flatMap((phases) => phases.slice(0, PHASES_COLOURED)).map(({ name }) => name),
    );
    const place = [...names].indexOf(phase);
    return place < 0 || place >= COLOURS ? "faint" : `phase-${place}`;
  };
}

export class Charts {
  #series;
  #charts;

  /**
   * @param {Subject} subject @param {PhaseColours} colours
   * @param {string} group @param {(span: Span) => void} zoom
   */
  constructor({ series, runs }, colours, group, zoom) {
    this.group = group;
    this.#series = series;
    this.axis = new Axis(runs);
    this.zoom = zoom;
    this.#charts = panels(series, colours).map((panel) => {
      const card = el("section.card.chart");
      return { card, panel, chart: new Chart(card, panel.title, panel.unit, panel.traces) };
    });
    this.cards = this.#charts.map(({ card }) => card);
  }

  /** What each chart shows of this span. @param {Span} span */
  contents(span) {
    const series = this.#series;
    const view = { series, span, axis: this.axis, bins: new Bins(span, series.loads) };
    return this.#charts.map(({ panel }) => panel.content(view));
  }

  /** @param {Span} span @param {(Content & Partial<Plot>)[]} contents */
  draw([from, to], contents) {
    const margin = (to - from) / 200;
    contents.forEach((content, at) => {
      this.#charts[at]?.chart.draw({
        ...content,
        span: [from - margin, to + margin],
        ticks: (...range) => this.axis.ticks(...range),
        group: this.group,
        marks: this.axis.restarts,
        zoom: (...span) => this.zoom(span),
      });
    });
  }

  redraw() {
    this.#charts.forEach(({ chart }) => chart.redraw());
  }
}

/** @param {Series} series @param {PhaseColours} colours @returns {Panel[]} */
function panels({ phases }, colours) {
  const names = phases?.names ?? [];
  return [
    {
      title: "Pauses",
      unit: "duration",
      traces: KINDS.flatMap((kind) => [
        { colour: kind, style: "dots", label: kind },
        { colour: kind, style: "specks", label: kind },
      ]),
      content: pauses,
    },
    {
      title: "Heap",
      unit: "bytes",
      traces: [
        { colour: "faint", style: "line", label: "before a collection" },
        { colour: "young", style: "area", label: "after" },
        { colour: "old", style: "specks", label: "live data" },
        { colour: "muted", style: "dashes", label: "committed" },
        { colour: "full", style: "dashes", label: "limit" },
      ],
      content: heap,
    },
    {
      title: "Time stopped",
      unit: "percent",
      traces: [{ colour: "full", style: "steps" }],
      content: stopped,
    },
    {
      title: "Allocation",
      unit: "byteRate",
      traces: [{ colour: "young", style: "steps" }],
      content: (view) => rate(view, 5, "Allocation is not known."),
    },
    {
      title: "Promotion",
      unit: "byteRate",
      traces: [{ colour: "old", style: "steps" }],
      content: (view) => rate(view, 6, "Promotion is not known."),
    },
    {
      title: phases ? `Phases of the mean ${phases.kind} pause` : "Phases",
      unit: "duration",
      traces: names
        .map(
          (name) =>
            /** @type {Trace} */ ({
              colour: colours(phases?.kind, name),
              style: "stack",
              label: format.words(name),
            }),
        )
        .reverse(),
      content: phaseMeans,
    },
  ];
}

/** @param {View} view @returns {Content} */
function pauses({ series, axis, span: [from, to] }) {
  const shown = series.pauses.filter(([at, seconds]) => at + seconds >= from && at <= to);
  const lengths = shown.map(([, seconds]) => seconds).sort((a, b) => a - b);
  const [short = 0, longest = 0] = [lengths[Math.floor(lengths.length / 10)], lengths.at(-1)];
  const values = KINDS.flatMap((kind) => {
    const own = shown.map(([, seconds, label]) =>
      series.labels[label]?.kind === kind ? seconds : null,
    );
    const none = shown.map(() => null);
    const isCommon = own.filter((seconds) => seconds != null).length > RARE_UP_TO;
    return shown.length > DOTS_MAX && isCommon ? [none, own] : [own, none];
  });
  return {
    times: shown.map(([at]) => at),
    values,
    logarithmic: longest > RANGE_FOR_LOGARITHM * short,
    describe(index) {
      const [at = 0, seconds = 0, label = 0] = shown[index] ?? [];
      const { kind, step, cause } = series.labels[label] ?? {};
      const what = [kind, step, cause].flatMap((name) => (name ? format.words(name) : []));
      return [axis.name(at), format.duration(seconds), ...what].join(" · ");
    },
    whenEmpty: series.pauses.length > 0 ? "No pause is in view." : NO_TIMES,
  };
}

/** @param {View} view @returns {Content} */
function heap({ series, axis, span }) {
  const [before, after] = [around(series.heap_before, span), around(series.heap_after, span)];
  const peak = [...before, ...after].reduce((most, [, bytes]) => Math.max(most, bytes), 0);
  const near = (/** @type {Size[]} */ line) =>
    line.some(([, bytes]) => bytes < LIMIT_DRAWN_WITHIN * peak) ? line : [];
  const live = series.live.filter(([at]) => span[0] <= at && at <= span[1]);
  const [committed, limit] = [around(series.committed, span), around(series.limit, span)];
  const lines = [before, after, live, near(committed), near(limit)].map((line) => new Map(line));
  const times = [...new Set(lines.flatMap((line) => [...line.keys()]))].sort((a, b) => a - b);
  return {
    times,
    values: lines.map((line) => times.map((at) => line.get(at) ?? null)),
    describe(_, time) {
      const [found, left] = [nearest(before, time), nearest(after, time)];
      const measured = series.live.findLast(([at]) => at <= time);
      const parts = [
        left && axis.name(left[0]),
        found && `${format.bytes(found[1])} before`,
        left && `${format.bytes(left[1])} after`,
        measured && `${format.bytes(measured[1])} live when last measured`,
      ];
      return parts.filter(Boolean).join(" · ");
    },
    whenEmpty: "The size of the heap is not known.",
  };
}

/** @param {Size[]} line @param {number} time */
function nearest(line, time) {
  const distance = (/** @type {Size | undefined} */ point) => Math.abs((point?.[0] ?? 0) - time);
  return line.reduce((best, point) => (distance(point) < distance(best) ? point : best), line[0]);
}

/** The points in a span and one on either side, so that a line runs to the edges. @param {Size[]} line @param {Span} span */
function around(line, [from, to]) {
  const first = line.findLastIndex(([at]) => at < from);
  const last = line.findIndex(([at]) => at > to);
  return line.slice(Math.max(first, 0), last < 0 ? undefined : last + 1);
}

/** @param {View} view @returns {Content} */
function stopped(view) {
  const shares = view.bins.stopped(view.series.loads);
  const describe = (/** @type {number} */ bin) => format.percent(shares[bin] ?? null);
  return binned(view, view.series.loads.length > 0 ? [shares] : [], describe, NO_TIMES);
}

/** @param {View} view @param {5 | 6} column @param {string} whenEmpty */
function rate(view, column, whenEmpty) {
  const rates = view.bins.rate(view.series.loads, column);
  return binned(view, [rates], (bin) => format.byteRate(rates[bin] ?? null), whenEmpty);
}

/** @param {View} view */
function phaseMeans(view) {
  const { names = [], rows = [] } = view.series.phases ?? {};
  const means = view.bins.phaseMeans(rows, names);
  const stacked = means.map((values, top) =>
    values.map((value, bin) =>
      value == null
        ? null
        : means.slice(0, top + 1).reduce((sum, layer) => sum + (layer[bin] ?? 0), 0),
    ),
  );
  const describe = (/** @type {number} */ bin) =>
    names
      .map((name, phase) => ({ name, seconds: means[phase]?.[bin] ?? 0 }))
      .filter(({ seconds }) => seconds > 0)
      .sort((a, b) => b.seconds - a.seconds)
      .slice(0, 3)
      .map(({ name, seconds }) => `${format.words(name)} ${format.duration(seconds)}`)
      .join(" · ");
  return binned(view, stacked.reverse(), describe, "No phases are known.");
}

/**
 * @param {View} view @param {(?number)[][]} values
 * @param {(bin: number) => string} describe @param {string} whenEmpty
 * @returns {Content}
 */
function binned({ axis, bins }, values, describe, whenEmpty) {
  return {
    times: bins.edges,
    values,
    describe: (_, time) =>
      `${axis.nameSpan(bins.span(bins.of(time)))} · ${describe(bins.of(time))}`,
    whenEmpty,
  };
}
