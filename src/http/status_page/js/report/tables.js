// The sections under the charts: sizing, the distribution, causes, the longest pauses and settings.

/** @import { Child } from "../dom.js" */
/** @import { Comparison, Durations, Kind, LongPause } from "./model.js" */
/** @import { View } from "./view.js" */
import { el, having } from "../dom.js";
import * as format from "../format.js";
import { prose } from "../prose.js";
import { KINDS } from "./model.js";
import { length } from "./verdict.js";

const PHASES_NAMED = 3;
const LEAST_PHASE_SHARE = 0.01;

/** @param {string} name @param {string} title @param {...Child} children */
function card(name, title, ...children) {
  return el(`section.card.${name}`, el("h2", title), ...children);
}

/** A heading that starts with `<` is over text, set to the left. @param {string[]} headings @param {Child[][]} rows */
function table(headings, rows) {
  const cell = (/** @type {string} */ tag, /** @type {number} */ at, /** @type {Child} */ child) =>
    el(headings[at]?.startsWith("<") ? `${tag}.text` : tag, child);
  const head = el("tr", ...headings.map((text, at) => cell("th", at, text.replace("<", ""))));
  const body = rows.map((row) => el("tr", ...row.map((child, at) => cell("td", at, child))));
  const box = el("div.scrolls", el("table", el("thead", head), el("tbody", ...body)));
  return having(box, { tabindex: 0 });
}

/** @param {Kind} kind @param {string} text */
function dotted(kind, text) {
  return el("span", el(`span.dot.${kind}`), text);
}

/** Parts laid end to end, each as wide as its share. @param {[colour: string, share: number, title?: string][]} parts */
function bar(parts) {
  const drawn = parts.filter(([, share]) => share > 0);
  return el(
    "span.meter",
    ...drawn.map(([colour, share, title]) =>
      having(el("i"), { "--colour": `var(--${colour})`, "--share": share, title }),
    ),
  );
}

/** @param {View} view */
export function sizing({ subject: { sizing } }) {
  if (!sizing) return null;
  const { live_peak_bytes: live, heap_bytes: heap } = sizing;
  const { suggested_min_bytes: least, suggested_max_bytes: most } = sizing;
  const top = Math.max(live ?? 0, heap ?? 0, most ?? 0);
  /** @param {string} label @param {string} text @param {[string, number][]} parts */
  const row = (label, text, ...parts) =>
    el("div.size", el("span.muted", label), bar(parts), el("b", text));
  return card(
    "sizing",
    "Sizing",
    el("p.text", ...prose(sizing.advice)),
    live != null && row("Live data", format.bytes(live), ["old", live / top]),
    live != null && heap != null && row("Heap", format.bytes(heap), ["faint", heap / top]),
    least != null &&
      most != null &&
      row(
        "Suggested",
        `${format.bytes(least)} to ${format.bytes(most)}`,
        ["young", least / top],
        ["pale", (most - least) / top],
      ),
    el("ul.notes", ...sizing.reasoning.map((reason) => el("li", ...prose(reason)))),
  );
}

/** @param {View} view */
export function distribution({ subject: { kinds, figures, distribution } }) {
  if (kinds.length === 0) return null;
  /** @param {Child} label @param {Durations} durations */
  const row = (label, durations) => [
    label,
    durations.count.toLocaleString("en"),
    length(durations.seconds),
    ...[
      durations.p50_seconds,
      durations.p90_seconds,
      durations.p99_seconds,
      durations.max_seconds,
    ].map(format.duration),
  ];
  const rows = kinds.map(({ kind, durations }) => row(dotted(kind, kind), durations));
  if (kinds.length > 1) rows.push(row("all", figures.pauses));

  const totals = distribution.map(({ counts }) => counts.reduce((sum, count) => sum + count, 0));
  const most = Math.max(...totals);
  const bands = distribution.map(({ up_to_seconds: bound, counts }, at) => [
    bound == null ? "longer" : `up to ${format.duration(bound)}`,
    bar(KINDS.map((kind, which) => [kind, (counts[which] ?? 0) / most])),
    (totals[at] ?? 0).toLocaleString("en"),
  ]);
  return card(
    "distribution",
    "Distribution",
    table(["Kind", "count", "total", "p50", "p90", "p99", "max"], rows),
    bands.length > 0 && table(["Length", "<pauses", "count"], bands),
  );
}

/** @param {View} view */
export function causes({ subject: { kinds } }) {
  const all = kinds.flatMap(({ kind, causes }) => causes.map((cause) => ({ ...cause, kind })));
  const most = Math.max(...all.map(({ seconds }) => seconds));
  const rows = all
    .sort((a, b) => b.seconds - a.seconds)
    .map(({ kind, name, count, seconds, max_seconds }) => [
      format.words(name),
      dotted(kind, kind),
      bar([[kind, seconds / most]]),
      length(seconds),
      count.toLocaleString("en"),
      format.duration(max_seconds),
    ]);
  const headings = ["Cause", "kind", "<share", "total", "count", "max"];
  return rows.length > 0 ? card("causes", "Causes", table(headings, rows)) : null;
}

/** @param {View} view */
export function phases({ subject: { kinds }, colours }) {
  const tables = kinds.map(({ kind, phases }) => {
    const total = phases.reduce((sum, { seconds }) => sum + seconds, 0);
    const rows = phases
      .filter(({ seconds }) => seconds > LEAST_PHASE_SHARE * total)
      .map(({ name, count, seconds, max_seconds }) => [
        format.words(name),
        bar([[colours(kind, name), seconds / total]]),
        format.percent(seconds / total),
        format.duration(seconds / count),
        format.duration(max_seconds),
      ]);
    return rows.length > 0 && table([`Of ${kind} pauses`, "<share", "%", "mean", "max"], rows);
  });
  return tables.some(Boolean) ? card("phases", "Phases of over 1%", ...tables) : null;
}

/** @param {View} view */
export function concurrent({ subject: { concurrent_phases } }) {
  const rows = concurrent_phases.map(({ name, count, seconds, max_seconds }) => [
    format.words(name),
    count.toLocaleString("en"),
    ...[seconds, seconds / count, max_seconds].map(length),
  ]);
  const headings = ["Phase", "count", "total", "mean", "max"];
  return rows.length > 0
    ? card("concurrent", "Work beside the program", table(headings, rows))
    : null;
}

/** @param {View} view */
export function longest(view) {
  const { longest } = view.subject;
  if (longest.length === 0) return null;
  /** @param {LongPause} pause */
  const item = ({ at, seconds, kind, step, cause, phases, ...sizes }) => {
    const { heap_before_bytes: before, heap_after_bytes: after } = sizes;
    const heap =
      before != null && after != null && `${format.bytes(before)} → ${format.bytes(after)}`;
    const facts = [step && format.words(step), cause && format.words(cause)];
    const named = phases.map(([name, time]) => `${format.words(name)} ${format.duration(time)}`);
    return el(
      "li",
      el("b", format.duration(seconds)),
      el("span", el(`span.chip.${kind}`, kind), " ", facts.filter(Boolean).join(" · ")),
      at != null && view.link([at, at + seconds], view.axis.name(at)),
      (heap || phases.length > 0) &&
        el(
          "div.parts",
          phases.length > 0 &&
            bar(
              phases.map(([name, time], which) => [
                view.colours(kind, name),
                time / seconds,
                named[which],
              ]),
            ),
          el("small", [heap, ...named.slice(0, PHASES_NAMED)].filter(Boolean).join(" · ")),
        ),
    );
  };
  return card("longest", "Longest pauses", el("ol", ...longest.map(item)));
}

/** @param {View} view @param {View[]} views all that are shown, so that what differs stands out */
export function settings({ subject: { settings } }, views) {
  if (settings.length === 0) return null;
  /** @param {string} name @param {string} value */
  const isShared = (name, value) =>
    views.every(({ subject }) =>
      subject.settings.some((flag) => flag[0] === name && flag[1] === value),
    );
  const rows = settings.map(([name, value]) =>
    el("div", el("dt", name), el("dd", isShared(name, value) ? value : el("mark", value))),
  );
  return card("settings", "Known settings", el("dl", ...rows));
}

/** @param {Comparison} comparison */
export function changes({ explanations, tables }) {
  const drawn = tables.map(({ title, rows }) =>
    table(
      [title, "baseline", "new", "change"],
      rows.map((row) => [
        row.label,
        row.baseline,
        row.new,
        el(`span.${row.verdict ?? "plain"}`, row.change, row.verdict === "noise" && " (noise)"),
      ]),
    ),
  );
  return card(
    "changes",
    "What changed",
    el("ul", ...explanations.map((text) => el("li", ...prose(text)))),
    el("div.columns", ...drawn),
  );
}
