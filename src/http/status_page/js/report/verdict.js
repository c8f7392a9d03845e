// What a report opens with: the verdict, the findings with their advice, and the main figures.

/** @import { Finding, Report, Subject } from "./model.js" */
/** @import { View } from "./view.js" */
import { el } from "../dom.js";
import * as format from "../format.js";
import { instructions, prose } from "../prose.js";

const STRETCHES_LINKED = 3;

/** @type {[string, number][]} */
const LONG_UNITS = [
  ["days", 86400],
  ["h", 3600],
  ["min", 60],
];

const VERDICTS = {
  critical: "Serious trouble was found",
  warning: "Something is worth a look",
  info: "Nothing serious was found",
  ok: "Nothing wrong was found",
  unknown: "Too little is known to judge",
};

/** @param {View} view @param {string} [role] */
export function heading({ subject, axis }, role) {
  const time = subject.runs.length > 0 && `${axis.nameSpan(axis.whole)} (${axis.legend})`;
  return el(
    "div.heading",
    el("h1", role && el("span.chip.unknown", role), subject.name),
    el("p.muted", [subject.description, time].filter(Boolean).join(" · ")),
  );
}

/** @param {View} view */
export function verdict(view) {
  const { findings, notes, unjudged, figures } = view.subject;
  const level = findings[0]?.severity ?? (figures.cost_ratio == null ? "unknown" : "ok");
  return el(
    `section.card.verdict.${level}`,
    el("h2", VERDICTS[level]),
    el("p.overview", overview(view.subject)),
    ...findings.map((found) => finding(found, view)),
    notes.length > 0 && el("ul.notes", ...notes.map((note) => el("li", ...prose(note)))),
    unjudged.length > 0 &&
      el(
        "details.notes",
        el("summary", `${format.counted(unjudged.length, "rule")} could not judge`),
        el("ul", ...unjudged.map((gap) => el("li", el("code", gap.rule), " ", ...prose(gap.text)))),
      ),
  );
}

/** @param {Subject} subject */
function overview({ figures: { pauses, cost_ratio, elapsed_seconds } }) {
  if (pauses.count === 0) return "No pause is known.";
  const share =
    cost_ratio != null && elapsed_seconds != null
      ? `, which is ${format.percent(cost_ratio)} of ${length(elapsed_seconds)}`
      : "";
  return `${format.counted(pauses.count, "pause")} took ${length(pauses.seconds)}${share}.`;
}

/** A total, which may be anything from microseconds to days. @param {number} seconds */
export function length(seconds) {
  const [unit, size] = LONG_UNITS.find(([, size]) => seconds >= 2 * size) ?? [];
  return size ? `${format.digits(seconds / size)}\u00a0${unit}` : format.duration(seconds);
}

/** @param {Finding} finding @param {View} view */
function finding({ rule, severity, text, advice, stretches }, view) {
  const linked = stretches.slice(0, STRETCHES_LINKED);
  return el(
    `article.finding.${severity}`,
    el("h3", el("span.chip", severity), el("code", rule)),
    el("p.text", ...prose(text)),
    advice && el("p.remedy", ...instructions(advice)),
    linked.length > 0 &&
      el(
        "p.stretches",
        ...linked.flatMap((stretch, at) => [
          at === 1 && el("span.muted", "also"),
          view.link(stretch),
        ]),
        stretches.length > linked.length && el("span.muted", "and more"),
      ),
  );
}

/** @param {View} view */
export function figures({ subject: { figures, longest } }) {
  const { pauses, promotion_bytes_per_second: promotion, heap_max_bytes: limit } = figures;
  const every =
    figures.elapsed_seconds && pauses.count > 1 && figures.elapsed_seconds / pauses.count;
  /** @type {[string, string, string | false | 0 | null][]} */
  const cards = [
    ["Time stopped", format.percent(figures.cost_ratio), `${length(pauses.seconds)} in all`],
    ["Pauses", pauses.count.toLocaleString("en"), every && `one every ${length(every)}`],
    [
      "p99 pause",
      format.duration(pauses.p99_seconds),
      `median ${format.duration(pauses.p50_seconds)}`,
    ],
    ["Longest pause", format.duration(pauses.max_seconds), longest[0]?.kind ?? null],
    [
      "Allocation",
      format.byteRate(figures.allocation_bytes_per_second),
      promotion != null && `${format.byteRate(promotion)} promoted`,
    ],
    ["Live data", format.bytes(figures.live_bytes), limit && `of ${format.bytes(limit)}`],
  ];
  return el(
    "div.figures",
    ...cards.map(([label, value, aside]) =>
      el("div.card", el("span.muted", label), el("b", value), aside ? el("small", aside) : null),
    ),
  );
}

/** @param {NonNullable<Report["gate"]>} gate */
export function gate({ passed, lines }) {
  return el(
    `section.card.verdict.gate.${passed ? "ok" : "critical"}`,
    el("h2", passed ? "The checks passed" : "The checks failed"),
    el("ul", ...lines.map((line) => el("li", line))),
  );
}
