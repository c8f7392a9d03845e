// A titled uPlot over time that follows its box's size and the colour theme.

import { el, having, update } from "./dom.js";
import * as format from "./format.js";

/**
 * @typedef {object} Trace
 * @property {string} colour the name of a CSS variable, without its dashes
 * @property {"dots" | "specks" | "rings" | "halo" | "line" | "dashes" | "area"} style
 * @property {string} [label] shown in the legend while the trace has values
 */

/**
 * @typedef {object} Plot
 * @property {[number, number]} span the first and last time on the axis, in seconds since the epoch
 * @property {number[]} times ascending
 * @property {(?number)[][]} values for each trace, a value at each time
 * @property {boolean} [logarithmic]
 * @property {(index: number) => string} describe the readout for one time
 * @property {(index: number) => void} [choose] called when one is clicked
 * @property {string} whenEmpty
 */

const FONT = "11px system-ui, sans-serif";
const BYTE_STEPS = Array.from({ length: 54 }, (_, power) => 2 ** power);

export class Chart {
  /** @type {uPlot | undefined} */ #uplot;
  /** @type {Plot | undefined} */ #plot;
  #legend = el("span.legend");
  #readout = el("p.readout");
  #box = el("div.plot");
  #empty = el("p.empty");
  #unit;
  #traces;

  /**
   * @param {HTMLElement} card @param {string} title
   * @param {"bytes" | "duration"} unit @param {Trace[]} traces
   */
  constructor(card, title, unit, traces) {
    this.#unit = unit;
    this.#traces = traces;
    card.append(el("h2", title, this.#legend), this.#empty, this.#box, this.#readout);
    new ResizeObserver(() => this.#uplot?.setSize(this.#size())).observe(this.#box);
  }

  /** @param {Plot} plot */
  draw(plot) {
    const isUsed = plot.values.map((values) => values.some((value) => value != null));
    const isEmpty = !isUsed.includes(true);
    const keys = this.#traces.map(({ colour, style, label }, at) => {
      const key = having(el(`span.key.${style}`, label), { "--colour": `var(--${colour})` });
      return label && isUsed[at] && key;
    });
    update(this.#legend, ...keys);
    update(this.#empty, plot.whenEmpty);
    this.#empty.hidden = !isEmpty;
    this.#box.hidden = this.#readout.hidden = isEmpty;
    if (isEmpty) return;

    // uPlot cannot change the type of a scale.
    if (plot.logarithmic !== this.#plot?.logarithmic) {
      this.#uplot?.destroy();
      this.#uplot = undefined;
    }
    this.#plot = plot;
    const fit = (/** @type {?number} */ value) => (plot.logarithmic ? value || null : value);
    /** @type {uPlot.AlignedData} */
    const data = [plot.times, ...plot.values.map((values) => values.map(fit))];
    if (this.#uplot) this.#uplot.setData(data);
    else this.#uplot = this.#create(data, plot.logarithmic ?? false);
  }

  #size() {
    return { width: this.#box.clientWidth, height: this.#box.clientHeight };
  }

  /** @param {uPlot.AlignedData} data @param {boolean} logarithmic */
  #create(data, logarithmic) {
    const axis = {
      font: FONT,
      stroke: themed("muted"),
      grid: { stroke: themed("grid"), width: 1 },
      ticks: { show: false },
    };
    /** @type {uPlot.Options} */
    const options = {
      ...this.#size(),
      padding: [10, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
      scales: {
        x: { range: () => this.#plot?.span ?? [0, 1] },
        y: logarithmic ? { distr: 3, range: logarithmicRange } : { range: linearRange },
      },
      axes: [
        { ...axis, size: 26, space: 90, values: timeLabels },
        { ...axis, size: 60, space: 26, ...valueAxis(this.#unit, logarithmic) },
      ],
      series: [{}, ...this.#traces.map(series)],
      hooks: {
        setCursor: [
          ({ cursor }) => {
            update(this.#readout, cursor.idx != null && this.#plot?.describe(cursor.idx));
          },
        ],
      },
    };
    const uplot = new uPlot(options, data, this.#box);
    uplot.over.addEventListener("click", ({ offsetX }) => {
      this.#plot?.choose?.(uplot.posToIdx(offsetX));
    });
    return uplot;
  }
}

/** Looked up at each drawing, since the theme can change. @param {string} name @param {string} [alpha] */
function themed(name, alpha = "") {
  return () => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim() + alpha;
}

/** @param {Trace} trace @returns {uPlot.Series} */
function series({ colour, style }) {
  const stroke = themed(colour);
  const line = { stroke, width: 1.5, spanGaps: true, points: { show: false } };
  const marks = (/** @type {uPlot.Series.Points} */ points) => ({
    stroke,
    paths: () => null,
    points: { show: true, ...points },
  });
  return {
    dots: marks({ size: 7, width: 0, fill: stroke }),
    specks: marks({ size: 4, width: 0, fill: stroke }),
    rings: marks({ size: 7, width: 1.5, fill: themed("card") }),
    halo: marks({ size: 16, width: 1.5, fill: "transparent" }),
    line,
    dashes: { ...line, width: 1, dash: [5, 4] },
    area: { ...line, width: 1, fill: themed(colour, "22") },
  }[style];
}

/** @type {uPlot.Range.Function} */
const linearRange = (_, __, max) => [0, max * 1.1 || 1];

/** @type {uPlot.Range.Function} */
const logarithmicRange = (_, min, max) => [min / 2 || 1, max * 2 || 10];

/** @type {uPlot.Axis.DynamicValues} */
const timeLabels = (_, times, __, ___, step) =>
  times.map((time) => format.clock(time, step < 1 ? 3 : undefined));

/** @param {"bytes" | "duration"} unit @param {boolean} logarithmic @returns {uPlot.Axis} */
function valueAxis(unit, logarithmic) {
  /** @type {uPlot.Axis} */
  const axis = { values: (_, values) => values.map(format[unit]) };
  if (!logarithmic) return unit === "bytes" ? { ...axis, incrs: BYTE_STEPS } : axis;
  return {
    ...axis,
    filter: (_, values) => values,
    splits: (_, __, min, max) => {
      const base = unit === "duration" ? 10 : max / min > 4096 ? 32 : 4;
      const powers = Array.from({ length: 40 }, (_, at) => base ** (at - 9));
      return powers.filter((power) => min <= power && power <= max);
    },
  };
}
