// The chosen pause: what it was, where its time went, and how evenly the workers shared each phase.

/** @import { Pause, Phase } from "./api.js" */
import { el, having } from "./dom.js";
import * as format from "./format.js";
import { splitBar } from "./split.js";

const NOT_KEPT =
  "That pause is no longer kept. The daemon keeps the latest pauses and the longest of the " +
  "last hour, until it is restarted.";

/** @param {Pause} pause */
export function pauseName({ kind, step }) {
  return step && step !== "normal" ? `${kind}, ${format.words(step)}` : kind;
}

/** @param {Pause} pause @param {number} origin */
export function pauseTime(pause, origin) {
  const time = origin + pause.started_at;
  return pause.start_estimated ? `after ${format.clock(time)}` : format.clock(time, 3);
}

/** @param {Pause} pause */
export function heapChange({ heap_before_bytes: before, heap_after_bytes: after }) {
  if (after == null) return null;
  return `${before == null ? "" : format.bytes(before)} → ${format.bytes(after)}`.trim();
}

/**
 * @param {Pause | undefined} pause
 * @param {{ pauses: Pause[], origin: number, isPinned: boolean }} among
 */
export function pausePanel(pause, { pauses, origin, isPinned }) {
  if (!pause && !isPinned) {
    return [el("h2", "Phases"), el("p.empty", "There is no pause to take apart yet.")];
  }
  const buttons = el(
    "span.buttons",
    button("‹", "The pause before", pause && pauses.findLast(({ id }) => id < pause.id)?.id),
    button("›", "The pause after", pause && pauses.find(({ id }) => id > pause.id)?.id),
    button("Longest", "Longest pause in the chart", isPinned ? "" : undefined),
  );
  const title = el("h2", isPinned ? "Chosen pause" : "Longest pause", buttons);
  if (!pause) return [title, el("p.empty", NOT_KEPT)];

  const occasion = [pauseTime(pause, origin), pause.cause && format.words(pause.cause)];
  const effects = [
    heapChange(pause),
    pause.promoted_bytes && `${format.bytes(pause.promoted_bytes)} promoted`,
    pause.major_faults && format.counted(pause.major_faults, "major page fault"),
    pause.duration_estimated && `the mean of ${format.counted(pause.count, "unseen pause")}`,
  ];
  const headline = el("b", format.duration(pause.duration_seconds));
  return [
    title,
    el("p.headline", headline, el(`span.chip.${pause.kind}`, pauseName(pause))),
    ...[occasion, effects].map((facts) => el("small", facts.filter(Boolean).join(" · "))),
    splitBar(pause),
    pause.phases.length > 0 ? phaseTable(pause) : el("p.empty", pause.why_no_phases),
  ];
}

/** Disabled when there is nowhere to go. @param {string} text @param {string} title @param {number | ""} [id] */
function button(text, title, id) {
  const state = id === undefined ? { disabled: "" } : { "data-pause": id };
  return having(el("button", text), { ...state, title, "aria-label": title });
}

/** @param {Pause} pause */
function phaseTable({ phases, kind }) {
  const scale = Math.max(
    ...phases.flatMap((phase) => [phase.seconds, phase.workers?.max_seconds ?? 0]),
  );
  const head = el("tr", el("th", "Phase"), el("td"), el("th", "ms"), el("th", "Workers"));
  const body = el("tbody", ...phases.map((phase) => phaseRow(phase, scale || 1)));
  const table = having(el("table", el("thead", head), body), { "--colour": `var(--${kind})` });
  return having(el("div.phases", table), { tabindex: 0, role: "group", "aria-label": "Phases" });
}

/** A bar for the phase's time, and a whisker from its fastest worker to its slowest. @param {Phase} phase @param {number} scale */
function phaseRow({ name, depth, seconds, workers }, scale) {
  const share = (/** @type {number} */ time) => (time / scale).toFixed(4);
  const bar = having(el("i.bar"), { "--share": share(seconds) });
  const whisker =
    workers &&
    having(el("i.whisker"), {
      "--from": share(workers.min_seconds),
      "--to": share(workers.max_seconds),
    });
  const spread =
    workers &&
    `${format.millis(workers.min_seconds)}–${format.millis(workers.max_seconds)} ×${workers.count}`;
  const title =
    workers &&
    `${format.counted(workers.count, "worker")}: fastest ${format.duration(workers.min_seconds)}, ` +
      `mean ${format.duration(workers.mean_seconds)}, slowest ${format.duration(workers.max_seconds)}`;
  const row = el(
    depth === 0 ? "tr.main" : "tr",
    having(el("td", format.words(name)), { "--depth": depth }),
    el("td", el("span.track", bar, whisker)),
    el("td", format.millis(seconds)),
    el("td.muted", spread),
  );
  return having(row, { title });
}
