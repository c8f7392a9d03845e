// One runtime's live view.

/** @import { Detail, Pause, Topic } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { drawCharts } from "./charts.js";
import { byId, el, having, printable, target, update } from "./dom.js";
import * as format from "./format.js";
import { problemNotice, tone } from "./notices.js";
import { heapChange, pauseName, pausePanel, pauseTime } from "./pause.js";
import { adjust, here } from "./place.js";

const LATEST_ROWS = 8;

/**
 * The chosen pause, which stays on show after the daemon has let it or its phases go.
 * @type {{ of: string, pause: Pause } | undefined}
 */
let held;

/** @param {Detail} runtime */
export function showRuntime(runtime) {
  const origin = runtime.start_time_seconds ?? Date.now() / 1000 - runtime.uptime_seconds;
  const pinned = pinnedPause(runtime);
  const chosen = pinned ?? longest(runtime.pauses);
  const among = { pauses: runtime.pauses, origin, isPinned: pinned !== undefined };

  document.title = `${printable(runtime.application)} · tenured`;
  update(byId("identity"), ...identity(runtime));
  update(byId("notices"), ...runtime.problems.map(problemNotice));
  update(byId("figures"), ...figures(runtime));
  update(byId("chosen"), ...pausePanel(chosen, among));
  update(byId("kinds"), el("h2", "By kind"), kindTable(runtime));
  update(byId("latest"), el("h2", "Latest pauses"), latestTable(runtime.pauses, origin, chosen));
  drawCharts(runtime, origin, chosen);
}

/** @param {Detail} runtime */
function pinnedPause({ pid, start_time_seconds, pauses }) {
  const id = Number(here().pause);
  const of = `${pid} ${start_time_seconds}`;
  if (held?.of !== of || held.pause.id !== id) held = undefined;
  const fresh = pauses.find((pause) => pause.id === id);
  if (fresh && fresh.phases.length >= (held?.pause.phases.length ?? 0)) held = { of, pause: fresh };
  return held?.pause;
}

/** @param {Pause[]} pauses */
function longest(pauses) {
  return pauses.toSorted((a, b) => a.duration_seconds - b.duration_seconds).at(-1);
}

/** @param {Detail} it */
function identity(it) {
  const facts = [
    `pid ${it.pid}`,
    `${it.runtime} ${it.version ?? ""}`,
    it.collector,
    `${it.status === "exited" ? "ran for" : "up"} ${format.span(it.uptime_seconds)}`,
    it.user && `user ${it.user}`,
    it.unit,
    it.container_id && `container ${it.container_id.slice(0, 12)}`,
    it.pod_uid && `pod ${it.pod_uid}`,
    ...Object.entries(it.labels).map(([name, value]) => `${name}=${value}`),
    it.sources.length > 0 && `read from ${it.sources.join(" and ")}`,
  ];
  const back = having(el("a", "Runtimes"), { href: "#" });
  // Concerns come and go, so they sit where they do not push the charts about.
  const verdicts = it.concerns.length > 0 ? it.concerns : [{ status: it.status, text: it.status }];
  const chips = verdicts.map(({ status, text }) => el(`span.chip.${status}`, text));
  return [
    el("h1", back, el("span.muted", "/"), el("span.name", it.application), ...chips),
    el("p.muted", facts.filter(Boolean).join(" · ")),
  ];
}

/** @param {Detail} it */
function figures(it) {
  /** @param {string} title @param {string} value @param {Child} note @param {Topic} [topic] */
  const figure = (title, value, note, topic) =>
    el("div.card", el("span.muted", title), el(`b.${tone(it, topic)}`, value), el("small", note));
  const pausedFor = it.pause_in_progress_seconds ?? 0;
  const goal = it.pause_goal_seconds && `goal ${format.duration(it.pause_goal_seconds)}`;
  const longest = it.pause_max_seconds && `max ${format.duration(it.pause_max_seconds)}`;
  const seen = it.kinds.reduce((sum, { count }) => sum + count, 0);
  const limit = it.heap_max_bytes ?? it.heap_capacity_bytes;
  const free =
    it.old_headroom_bytes != null && `${format.bytes(it.old_headroom_bytes)} free in old`;
  const forecast = it.heap_exhaustion ?? it.old_full;
  return [
    pausedFor >= 1
      ? figure("Paused now for", format.duration(pausedFor), longest || null, "pause")
      : figure(
          "p99 pause",
          format.duration(it.pause_p99_seconds),
          [longest, goal].filter(Boolean).join(" · "),
          "pause",
        ),
    figure("Pauses", format.rate(it.pauses_per_second), `${seen.toLocaleString("en")} seen`),
    figure("Cost", format.percent(it.cost_ratio), "of its time in pauses", "cost"),
    figure("Heap", format.bytes(it.heap_used_bytes), limit != null && `of ${format.bytes(limit)}`),
    figure(
      it.promotion_estimated ? "Headroom, estimated" : "Promotion headroom",
      format.times(it.promotion_headroom_ratio),
      free,
      "headroom",
    ),
    figure(
      it.heap_exhaustion ? "Heap full in" : it.old_full ? "Old generation full in" : "Forecast",
      forecast ? format.span(forecast.expected_seconds) : format.UNKNOWN,
      forecast ? `or as soon as ${format.span(forecast.cautious_seconds)}` : "no trend",
      "forecast",
    ),
  ];
}

/** @param {string[]} titles @param {HTMLElement[]} rows */
function table(titles, rows) {
  if (rows.length === 0) return el("p.empty", "None yet.");
  const head = el("thead", el("tr", ...titles.map((title) => el("th", title))));
  return el("div.scrolls", el("table", head, el("tbody", ...rows)));
}

/** @param {...Child} cells */
function row(...cells) {
  return el("tr", ...cells.map((cell) => el("td", cell)));
}

/** @param {Detail} runtime */
function kindTable({ kinds }) {
  const rows = kinds.map((it) =>
    row(
      el("span", el(`i.dot.${it.kind}`), it.kind),
      it.count.toLocaleString("en"),
      ...[it.avg_seconds, it.padded_avg_seconds, it.p99_seconds].map(format.duration),
      format.duration(it.interval_avg_seconds),
      format.percent(it.cost_ratio),
    ),
  );
  return table(["Kind", "Count", "Average", "Padded", "p99", "Interval", "Cost"], rows);
}

/** @param {Pause[]} pauses @param {number} origin @param {Pause} [chosen] */
function latestTable(pauses, origin, chosen) {
  const rows = pauses.slice(-LATEST_ROWS).reverse();
  return table(
    ["Time", "Kind", "Length", "Heap", "Cause"],
    rows.map((it) => {
      const cells = row(
        el("button", pauseTime(it, origin)),
        el("span", el(`i.dot.${it.kind}`), pauseName(it)),
        (it.duration_estimated ? `${it.count} × ` : "") + format.duration(it.duration_seconds),
        heapChange(it) ?? format.UNKNOWN,
        format.words(it.cause ?? format.UNKNOWN),
      );
      return having(cells, { "data-pause": it.id, "aria-current": String(it.id === chosen?.id) });
    }),
  );
}

byId("runtime").addEventListener("click", (event) => {
  const pause = target(event, "[data-pause]")?.getAttribute("data-pause");
  if (pause == null) return;
  adjust({ pause });
  byId("chosen").scrollIntoView({ block: "nearest" });
});
