// A runtime's charts, on one time axis: pauses, the heap, promotion and the process's memory.

/** @import { Detail, Kind, Pause, Stretch } from "./api.js" */
/** @import { Trace } from "./chart.js" */
import { Chart } from "./chart.js";
import { byId } from "./dom.js";
import * as format from "./format.js";
import { pauseName, pauseTime } from "./pause.js";

/** @type {Kind[]} */
const KINDS = ["young", "cycle", "full", "unknown"];

const NO_HEAP = "The size of the heap is not known.";

/** The averages of a kind that is rarer than this would only clutter the chart. */
const SHARE_FOR_AVERAGE = 0.2;

/** A pause this many times the usual one would flatten the rest on a linear scale. */
const RANGE_FOR_LOGARITHM = 15;

/** @type {(Trace & { value: (pause: Pause, context: PauseContext) => ?number | false })[]} */
const PAUSE_TRACES = [
  ...KINDS.flatMap(kindTraces),
  {
    colour: "text",
    style: "halo",
    value: (pause, { chosen }) => pause.id === chosen && pause.duration_seconds,
  },
];

/** @typedef {{ chosen: number | undefined, frequent: Kind[] }} PauseContext */

/** @param {Kind} kind @returns {typeof PAUSE_TRACES} */
function kindTraces(kind) {
  /** @param {Pause} pause @param {PauseContext} context */
  const isAveraged = (pause, { frequent }) => pause.kind === kind && frequent.includes(kind);
  return [
    {
      colour: kind,
      style: "dots",
      label: kind,
      value: (pause) => pause.kind === kind && !pause.duration_estimated && pause.duration_seconds,
    },
    {
      colour: kind,
      style: "rings",
      label: `${kind}, estimated`,
      value: (pause) => pause.kind === kind && pause.duration_estimated && pause.duration_seconds,
    },
    {
      colour: kind,
      style: "line",
      label: "average",
      value: (pause, context) => isAveraged(pause, context) && pause.avg_seconds,
    },
    {
      colour: kind,
      style: "dashes",
      label: "padded",
      value: (pause, context) => isAveraged(pause, context) && pause.padded_avg_seconds,
    },
  ];
}

const pauseChart = new Chart(byId("pauses"), "Pauses", "duration", PAUSE_TRACES);

const heapChart = new Chart(byId("heap"), "Heap", "bytes", [
  { colour: "young", style: "area", label: "used" },
  { colour: "young", style: "area", label: "highest" },
  { colour: "young", style: "line", label: "lowest" },
  { colour: "old", style: "line", label: "old" },
  { colour: "full", style: "line", label: "live" },
  { colour: "muted", style: "dashes", label: "limit" },
]);

const promotionChart = new Chart(byId("promotion"), "Promotion", "bytes", [
  { colour: "young", style: "specks", label: "promoted" },
  { colour: "young", style: "dashes", label: "padded" },
  { colour: "old", style: "line", label: "headroom" },
]);

const memoryChart = new Chart(byId("memory"), "Process memory", "bytes", [
  { colour: "unreadable", style: "area", label: "resident" },
  { colour: "muted", style: "dashes", label: "limit" },
]);

/**
 * @typedef {object} Axis
 * @property {number} origin when the runtime's clock read 0
 * @property {[number, number]} span
 * @property {[number, number][]} shades where only the longest pauses are kept
 * @property {(pause: Pause) => void} choose
 */

/**
 * @param {Detail} runtime @param {Pause[]} shown
 * @param {{ origin: number, chosen: Pause | undefined, choose: (pause: Pause) => void }} view
 */
export function drawCharts(runtime, shown, { origin, chosen, choose }) {
  const pauses = shown.toSorted((a, b) => a.started_at - b.started_at);
  const last = Math.max(runtime.uptime_seconds, pauses.at(-1)?.started_at ?? 0);
  // A handful of pauses does not tell how long a stretch is worth showing.
  const sampledFrom = pauses.length < 20 ? runtime.timeline[0]?.from_at : undefined;
  const first = Math.min(pauses[0]?.started_at ?? last - 10, sampledFrom ?? last);
  const margin = Math.max((last - first) / 100, 0.01);
  const isThinned = shown.length > runtime.pauses.length;
  const wholeFrom = origin + (runtime.pauses[0]?.started_at ?? last);
  /** @type {Axis} */
  const axis = {
    origin,
    span: [origin + first - margin, origin + last + margin],
    shades: isThinned ? [[origin + first - margin, wholeFrom]] : [],
    choose,
  };
  byId("promotion").hidden = !runtime.promotes;
  byId("memory").hidden = runtime.timeline.every((stretch) => stretch.resident_bytes == null);
  drawPauses(pauses, axis, chosen);
  const hasSamples = (runtime.heap[0]?.sampled_at ?? Infinity) <= first + 10 * margin;
  if (isThinned || (!hasSamples && pauses.length < 20)) drawHeapOutline(runtime, axis);
  else drawHeap(runtime, axis);
  drawPromotion(pauses, axis);
  drawMemory(runtime, axis);
}

/** @param {Pause[]} pauses @param {Axis} axis @param {(pause: Pause) => string} describe */
function plotOf(pauses, { origin, span, shades, choose }, describe) {
  return {
    span,
    shades,
    times: pauses.map((pause) => origin + pause.started_at),
    /** @param {number} at */
    describe: (at) =>
      pauses[at] ? `${pauseTime(pauses[at], origin)} · ${describe(pauses[at])}` : "",
    /** @param {number} at */
    choose: (at) => pauses[at] && choose(pauses[at]),
  };
}

/** @param {Stretch[]} timeline @param {Axis} axis @param {(stretch: Stretch) => [string, ?number][]} sizes */
function plotOfStretches(timeline, { origin, span }, sizes) {
  const times = timeline.map(({ from_at, to_at }) => origin + (from_at + to_at) / 2);
  /** @param {number} at */
  const describe = (at) =>
    readout(format.clock(times[at] ?? 0), timeline[at] ? sizes(timeline[at]) : []);
  return { span, times, describe };
}

/** @param {string} time @param {[string, ?number][]} sizes */
function readout(time, sizes) {
  const known = sizes.filter(([, bytes]) => bytes != null);
  return [time, ...known.map(([name, bytes]) => `${format.bytes(bytes)} ${name}`)].join(" · ");
}

/** A limit far above what is used would flatten it. @param {number | null | undefined} limit @param {(?number)[]} used */
function limitLine(limit, used) {
  const peak = Math.max(...used.map((bytes) => bytes ?? 0));
  return used.map(() => (limit && limit < 3 * peak ? limit : null));
}

/** @param {Pause[]} pauses @param {Axis} axis @param {Pause} [chosen] */
function drawPauses(pauses, axis, chosen) {
  const count = (/** @type {Kind} */ kind) => pauses.filter((pause) => pause.kind === kind).length;
  const frequent = KINDS.filter((kind) => count(kind) >= SHARE_FOR_AVERAGE * pauses.length);
  const context = { chosen: chosen?.id, frequent };
  const lengths = pauses.map((pause) => pause.duration_seconds).sort((a, b) => a - b);
  const [usual = 0, longest = 0] = [lengths[(lengths.length - 1) >> 1], lengths.at(-1)];
  pauseChart.draw({
    ...plotOf(
      pauses,
      axis,
      (pause) => `${pauseName(pause)} · ${format.duration(pause.duration_seconds)}`,
    ),
    values: PAUSE_TRACES.map(({ value }) =>
      pauses.map((pause) => value(pause, context)).map((point) => (point === false ? null : point)),
    ),
    logarithmic: longest > RANGE_FOR_LOGARITHM * usual,
    whenEmpty: "No pause has been seen since the daemon began to watch.",
  });
}

/** @param {Detail} runtime @param {Axis} axis */
function drawHeap({ pauses, heap, heap_max_bytes: max }, { origin, span }) {
  const edges = pauses.flatMap((pause) => {
    if (pause.heap_before_bytes == null || pause.heap_after_bytes == null) return [];
    return [
      { at: pause.started_at, used: pause.heap_before_bytes, old: null },
      { at: pause.started_at + pause.duration_seconds, used: pause.heap_after_bytes, old: null },
    ];
  });
  // Sizes taken at the pauses give the true sawtooth, which a sample's rougher time would spoil.
  const [from = Infinity, to = 0] = [edges[0]?.at, edges.at(-1)?.at];
  const samples = heap.map(({ sampled_at: at, used_bytes, old_used_bytes: old }) => {
    return { at, used: from <= at && at <= to + 0.001 ? null : used_bytes, old };
  });
  const points = [...edges, ...samples].sort((a, b) => a.at - b.at);
  const [used, none] = [points.map((point) => point.used), points.map(() => null)];
  heapChart.draw({
    span,
    times: points.map(({ at }) => origin + at),
    values: [used, none, none, points.map(({ old }) => old), none, limitLine(max, used)],
    describe: (index) => {
      const { at = 0, used = null, old = null } = points[index] ?? {};
      return readout(format.clock(origin + at, 3), [
        ["used", used],
        ["old", old],
      ]);
    },
    whenEmpty: NO_HEAP,
  });
}

/** Over a long time the sawtooth is too fine to draw, and its edges tell more. @param {Detail} runtime @param {Axis} axis */
function drawHeapOutline({ timeline, heap_max_bytes: max }, axis) {
  const highest = timeline.map((stretch) => stretch.heap_high_bytes);
  heapChart.draw({
    ...plotOfStretches(timeline, axis, (stretch) => [
      ["at most", stretch.heap_high_bytes],
      ["live", stretch.live_bytes],
    ]),
    values: [
      timeline.map(() => null),
      highest,
      timeline.map((stretch) => stretch.heap_low_bytes),
      timeline.map((stretch) => stretch.old_low_bytes),
      timeline.map((stretch) => stretch.live_bytes),
      limitLine(max, highest),
    ],
    whenEmpty: NO_HEAP,
  });
}

/** @param {Detail} runtime @param {Axis} axis */
function drawMemory({ timeline, process }, axis) {
  const resident = timeline.map((stretch) => stretch.resident_bytes);
  memoryChart.draw({
    ...plotOfStretches(timeline, axis, (stretch) => [["resident", stretch.resident_bytes]]),
    values: [resident, limitLine(process?.memory_limit_bytes, resident)],
    whenEmpty: "",
  });
}

/** @param {Pause[]} all @param {Axis} axis */
function drawPromotion(all, axis) {
  const pauses = all.filter((pause) => pause.promotion_padded_avg_bytes != null);
  /** @param {Pause} pause */
  const describe = (pause) =>
    `${format.bytes(pause.promoted_bytes)} promoted · ${format.bytes(pause.old_headroom_bytes)} free`;
  promotionChart.draw({
    ...plotOf(pauses, axis, describe),
    values: [
      pauses.map((pause) => pause.promoted_bytes),
      pauses.map((pause) => pause.promotion_padded_avg_bytes),
      pauses.map((pause) => pause.old_headroom_bytes),
    ],
    logarithmic: true,
    whenEmpty: "No promotion is known.",
  });
}
