// Where a pause's time went, as the kernel saw it.

/** @import { Part, Pause } from "./api.js" */
import { el, having } from "./dom.js";
import * as format from "./format.js";

/** @type {{ part: Part, label: string, colour: string }[]} */
const PARTS = [
  { part: "cpu", label: "on a CPU", colour: "old" },
  { part: "cpu_wait", label: "waiting for a CPU", colour: "full" },
  { part: "throttled", label: "throttled", colour: "cycle" },
  { part: "safepoint", label: "reaching a safepoint, beforehand", colour: "unreadable" },
  { part: "other", label: "other", colour: "unknown" },
];

/** @type {Record<string, string>} */
const WHY_LONG = {
  own_work: "the collector had more work to do",
  cpu_wait: "other work held the processors",
  throttled: "its CPU quota ran out",
  safepoint: "a thread was slow to stop",
  paging: "its memory had to be read from disk",
  unexplained: "it waited for something other than a CPU",
};

/** One bar with a piece for each part that took any time, and its legend. @param {Pause} pause */
export function splitBar({ split, long_because }) {
  if (!split) return null;
  const parts = PARTS.map((kind) => ({
    ...kind,
    seconds: split[`${kind.part}_seconds`] ?? 0,
  })).filter(({ seconds }) => seconds > 0);
  const total = parts.reduce((sum, { seconds }) => sum + seconds, 0);
  const pieces = parts.map(({ colour, seconds }) =>
    having(el("i"), { "--colour": `var(--${colour})`, "--share": (seconds / total).toFixed(4) }),
  );
  const keys = parts.map(({ colour, label, seconds }) =>
    having(el("span.key.stack", `${format.duration(seconds)} ${label}`), {
      "--colour": `var(--${colour})`,
    }),
  );
  const why = WHY_LONG[long_because ?? ""];
  return el(
    "div.split",
    why && el("p", `Longer than usual, because ${why}.`),
    el("div.pieces", ...pieces),
    el("span.legend", ...keys),
  );
}
