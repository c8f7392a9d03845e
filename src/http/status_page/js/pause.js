// The chosen pause: what it was, where its time went, and how evenly the workers shared each phase.

/** @import { Pause, Phase } from "./api.js" */
import { el, having } from "./dom.js";
import * as format from "./format.js";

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
  if (!pause) return [el("h2", "Phases"), el("p.empty", "There is no pause to take apart yet.")];
  const buttons = el(
    "span.buttons",
    button("‹", "The pause before", pauses.findLast(({ id }) => id < pause.id)?.id),
    button("›", "The pause after", pauses.find(({ id }) => id > pause.id)?.id),
    button("Longest", "Follow the longest recent pause", isPinned ? "" : undefined),
  );
  const occasion = [pauseTime(pause, origin), pause.cause && format.words(pause.cause)];
  const effects = [
    heapChange(pause),
    pause.promoted_bytes && `${format.bytes(pause.promoted_bytes)} promoted`,
    pause.duration_estimated && `the mean of ${format.counted(pause.count, "unseen pause")}`,
  ];
  const headline = el("b", format.duration(pause.duration_seconds));
  const othersHavePhases = pauses.some(({ phases }) => phases.length > 0);
  return [
    el("h2", isPinned ? "Chosen pause" : "Longest recent pause", buttons),
    el("p.headline", headline, el(`span.chip.${pause.kind}`, pauseName(pause))),
    ...[occasion, effects].map((facts) => el("small", facts.filter(Boolean).join(" · "))),
    pause.phases.length > 0 ? phaseTable(pause) : el("p.empty", whyNoPhases(othersHavePhases)),
  ];
}

/** Disabled when there is nowhere to go. @param {string} text @param {string} title @param {number | ""} [id] */
function button(text, title, id) {
  const state = id === undefined ? { disabled: "" } : { "data-pause": id };
  return having(el("button", text), { ...state, title, "aria-label": title });
}

/** @param {boolean} othersHavePhases */
function whyNoPhases(othersHavePhases) {
  return othersHavePhases
    ? "This pause has no phases. Older pauses give theirs up, apart from the longest."
    : "This runtime reports no phases. A JVM does once it writes a GC log.";
}

/** @param {Pause} pause */
function phaseTable({ phases, kind }) {
  const scale = Math.max(...phases.flatMap((it) => [it.seconds, it.workers?.max_seconds ?? 0]));
  const head = el("tr", el("th", "Phase"), el("th"), el("th", "ms"), el("th", "Workers"));
  const body = el("tbody", ...phases.map((phase) => phaseRow(phase, scale || 1)));
  const table = having(el("table", el("thead", head), body), { "--colour": `var(--${kind})` });
  return el("div.phases", table);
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
    having(el("td", format.words(name)), { "--depth": depth, title: name }),
    el("td", el("span.track", bar, whisker)),
    el("td", format.millis(seconds)),
    el("td.muted", spread),
  );
  return having(row, { title });
}
