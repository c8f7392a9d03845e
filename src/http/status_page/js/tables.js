// A runtime's two tables: its latest pauses, and its statistics by kind.

/** @import { Detail, Pause } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { el, having, keyed } from "./dom.js";
import * as format from "./format.js";
import { heapChange, pauseName, pauseTime } from "./pause.js";

/** @param {string} label @param {string[]} titles @param {HTMLElement[]} rows */
function table(label, titles, rows) {
  if (rows.length === 0) return el("p.empty", "None yet.");
  const head = el("thead", el("tr", ...titles.map((title) => el("th", title))));
  const box = el("div.scrolls", el("table", head, el("tbody", ...rows)));
  return having(box, { tabindex: 0, role: "group", "aria-label": label });
}

/** @param {...Child} cells */
function row(...cells) {
  return el("tr", ...cells.map((cell) => el("td", cell)));
}

/** @param {Detail} runtime */
export function kindTable({ kinds }) {
  const rows = kinds.map((stats) =>
    row(
      el("span", el(`i.dot.${stats.kind}`), stats.kind),
      stats.count.toLocaleString("en"),
      ...[stats.avg_seconds, stats.padded_avg_seconds, stats.p99_seconds].map(format.duration),
      format.duration(stats.interval_avg_seconds),
      format.percent(stats.cost_ratio),
    ),
  );
  return table("By kind", ["Kind", "Count", "Average", "Padded", "p99", "Interval", "Cost"], rows);
}

/** @param {Pause[]} pauses @param {number} origin @param {Pause} [chosen] */
export function latestTable(pauses, origin, chosen) {
  const rows = pauses.toReversed().map((pause) => {
    const cells = row(
      el("button", pauseTime(pause, origin)),
      el("span", el(`i.dot.${pause.kind}`), pauseName(pause)),
      (pause.duration_estimated ? `${pause.count} × ` : "") +
        format.duration(pause.duration_seconds),
      heapChange(pause) ?? format.UNKNOWN,
      format.words(pause.cause ?? format.UNKNOWN),
    );
    const isChosen = String(pause.id === chosen?.id);
    return keyed(pause.id, having(cells, { "data-pause": pause.id, "aria-current": isChosen }));
  });
  return table("Latest pauses", ["Time", "Kind", "Length", "Heap", "Cause"], rows);
}
