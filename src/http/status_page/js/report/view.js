// The part of a subject that is in view. It is kept in the address, so that Back undoes a zoom and
// a link can point at a stretch of time.

/** @import { Span, Subject } from "./model.js" */
/** @import { PhaseColours } from "./charts.js" */
import { el, having, update } from "../dom.js";
import * as format from "../format.js";
import { Charts } from "./charts.js";

const NARROWEST_SECONDS = 0.01;
const MOSTLY = 0.9;
/** A link shows its stretch with this share of its length on either side. */
const CONTEXT = 0.25;
/** And at least this many of the usual intervals between pauses. */
const CONTEXT_PAUSES = 15;

export class View {
  #key;
  #status = having(el("p.status"), { role: "status" });

  /** @param {Subject} subject @param {PhaseColours} colours @param {string} key its name in the address */
  constructor(subject, colours, key) {
    this.colours = colours;
    this.subject = subject;
    this.#key = key;
    this.charts = new Charts(subject, colours, key, (span) => this.#go(span));
    this.axis = this.charts.axis;
    this.toolbar = el(
      "div.toolbar",
      this.#status,
      el(
        "span.zoom",
        this.#button("‹", "Earlier", -0.5, -0.5),
        this.#button("−", "Zoom out", -0.5, 0.5),
        this.#button("+", "Zoom in", 0.25, -0.25),
        this.#button("›", "Later", 0.5, 0.5),
        this.#button("All", "Show all", -Infinity, Infinity),
      ),
    );
  }

  /** @returns {Span} */
  get span() {
    const [from, to] = this.#wanted();
    return this.#fit([from ?? -Infinity, to ?? Infinity]);
  }

  /** The stretch that a link pointed at, or else those of the worst finding, with their name. */
  get shaded() {
    const [, , from, to] = this.#wanted();
    if (from != null && to != null)
      return { name: "chosen", spans: [/** @type {Span} */ ([from, to])] };
    const worst = this.subject.findings.find(({ severity }) => severity !== "info");
    const [first, last] = this.axis.whole;
    // A shade over nearly everything would point at nothing.
    const spans = worst?.stretches.filter(([from, to]) => to - from < MOSTLY * (last - first));
    return { name: worst?.rule, spans: spans ?? [] };
  }

  /** A link that shows a stretch with some time around it. @param {Span} stretch @param {string} [text] */
  link(stretch, text = this.axis.nameSpan(stretch)) {
    const [from, to] = stretch;
    const interval = this.#nearbyInterval(from);
    const margin = Math.max(CONTEXT * (to - from), CONTEXT_PAUSES * interval);
    const numbers = [...this.#fit([from - margin, to + margin]), from, to];
    return having(el("a.stretch", text), { href: `#${this.#key}=${numbers.map(short).join(",")}` });
  }

  showStatus() {
    const [from, to] = this.span;
    const loads = this.subject.series.loads.filter((load) => load[2] >= from && load[1] <= to);
    const count = loads.reduce((sum, load) => sum + load[3], 0);
    const drawn = this.subject.series.pauses.filter(([at]) => from <= at && at <= to).length;
    const isThinned = loads.some((load) => load[3] > 1);
    const isCut = loads.some(
      (load) => load[3] > 1 && (load[1] < from - 0.001 || load[2] > to + 0.001),
    );
    const pauses = `${isCut ? "about " : ""}${format.counted(count, "pause")}`;
    const thinned = isThinned && drawn < count ? ", drawn by their extremes" : "";
    const { name, spans } = this.shaded;
    update(
      this.#status,
      el("b", this.axis.nameSpan([from, to])),
      el("span.muted", ` ${this.axis.legend} · ${pauses}${thinned}`),
      spans.some((span) => span[1] >= from && span[0] <= to) && el("span.shade", name),
    );
  }

  /** @param {number} at */
  #nearbyInterval(at) {
    const loads = this.subject.series.loads;
    const next = Math.max(
      loads.findLastIndex((load) => load[1] <= at),
      0,
    );
    const nearby = loads.slice(Math.max(next - CONTEXT_PAUSES, 0), next + CONTEXT_PAUSES);
    return ((nearby.at(-1)?.[2] ?? 0) - (nearby[0]?.[1] ?? 0)) / Math.max(nearby.length, 1);
  }

  #wanted() {
    const text = new URLSearchParams(location.hash.slice(1)).get(this.#key) ?? "";
    const numbers = text.split(",").map(parseFloat);
    return numbers.every(Number.isFinite) ? numbers : [];
  }

  /** Slides a span inside the axis, and cuts what still does not fit. @param {Span} span @returns {Span} */
  #fit([from, to]) {
    const [first, last] = this.axis.whole;
    const length = Math.max(Math.min(to - from, last - first), NARROWEST_SECONDS);
    const start = Math.max(Math.min(from, last - length), first);
    return [start, start + length];
  }

  /** @param {Span} span */
  #go(span) {
    const [from, to] = this.#fit(span);
    const [first, last] = this.axis.whole;
    const others = location.hash
      .slice(1)
      .split("&")
      .filter((part) => part && !part.startsWith(`${this.#key}=`));
    const numbers = [from, to, ...this.#wanted().slice(2)].map(short);
    const own = from <= first && to >= last ? [] : [`${this.#key}=${numbers.join(",")}`];
    // An empty fragment would scroll to the top.
    location.hash = [...others, ...own].join("&") || "all";
  }

  /** Moves each end by a share of the span. @param {string} text @param {string} title @param {number} left @param {number} right */
  #button(text, title, left, right) {
    const button = having(el("button", text), { title, "aria-label": title });
    button.addEventListener("click", () => {
      const [from, to] = this.span;
      this.#go([from + left * (to - from), to + right * (to - from)]);
    });
    return button;
  }
}

/** @param {number} seconds */
function short(seconds) {
  return +seconds.toFixed(4);
}

/** Draws each view's charts. Charts that stand side by side get the same scale. @param {View[]} views */
export function draw(views) {
  const contents = views.map((view) => view.charts.contents(view.span));
  views.forEach((view, which) => {
    const alike = (contents[which] ?? []).map((content, chart) => {
      const row = contents.flatMap((charts) => charts[chart] ?? []);
      const values = row.flatMap((chart) => chart.values.flat()).flatMap((value) => value || []);
      const covers = [Math.min, Math.max].map((pick) =>
        values.reduce((a, b) => pick(a, b), values[0] ?? 0),
      );
      const logarithmic = row.some((chart) => chart.logarithmic);
      return { ...content, covers, logarithmic, shades: view.shaded.spans };
    });
    view.charts.draw(view.span, alike);
    view.showStatus();
  });
}
