// The table of runtimes.

/** @import { Listing, Status, Summary, Topic } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { byId, el, having, keyed, target, update } from "./dom.js";
import { matching, withStatus } from "./filter.js";
import { nearestForecast } from "./forecast.js";
import * as format from "./format.js";
import { crashLoopNotice, headlines, name, problemNotice, standing, tone } from "./notices.js";
import { adjust, here, linkTo } from "./place.js";
import { isAimedAt } from "./steady.js";

/** More rows than this make a refresh stutter, and nobody reads that far. */
const PAGE_ROWS = 100;

/** @type {Status[]} */
const NOTEWORTHY = ["critical", "warning", "unreadable", "exited"];

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} title
 * @property {string} [meaning]
 * @property {Topic} [topic]
 * @property {boolean} [worstIsHigh]
 * @property {(runtime: Summary) => boolean} [applies]
 * @property {(runtime: Summary) => string | number | null | undefined} key
 * @property {(runtime: Summary) => Child[]} cell
 */

/** @type {Column[]} */
const COLUMNS = [
  {
    id: "application",
    title: "Application",
    key: (summary) => summary.application,
    cell: nameCell,
  },
  {
    id: "collector",
    title: "Collector",
    key: (summary) => summary.collector,
    cell: (summary) => [
      summary.collector ?? format.UNKNOWN,
      el("small", `${summary.runtime} ${summary.version ?? ""}`),
    ],
  },
  {
    id: "heap",
    title: "Heap",
    meaning: "In use, of the most that it may grow to",
    worstIsHigh: true,
    key: (summary) => summary.heap_used_bytes,
    cell: heapCell,
  },
  {
    id: "rate",
    title: "Pauses",
    meaning: "How often it has paused lately",
    worstIsHigh: true,
    key: (summary) => summary.pauses_per_second,
    cell: (summary) => [format.rate(summary.pauses_per_second)],
  },
  {
    id: "p99",
    title: "p99",
    meaning: "99% of recent pauses were no longer than this",
    topic: "pause",
    worstIsHigh: true,
    key: (summary) => summary.pause_p99_seconds,
    cell: (summary) => [format.duration(summary.pause_p99_seconds), pausedNow(summary)],
  },
  {
    id: "cost",
    title: "Cost",
    meaning: "The share of recent time for which it was stopped",
    topic: "cost",
    worstIsHigh: true,
    key: (summary) => summary.cost_ratio,
    cell: (summary) => [format.percent(summary.cost_ratio)],
  },
  {
    id: "headroom",
    title: "Headroom",
    meaning: "How many padded promotions the old generation can still take",
    topic: "headroom",
    applies: (summary) => summary.promotes,
    key: (summary) => summary.promotion_headroom_ratio,
    cell: (summary) => [format.times(summary.promotion_headroom_ratio)],
  },
  {
    id: "forecast",
    title: "Forecast",
    meaning: "When memory will run out, or else when the old generation will be full",
    topic: "forecast",
    key: (summary) => nearestForecast(summary)?.expected_seconds,
    cell: forecastCell,
  },
];

const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const rows = byId("rows");

let rowLimit = PAGE_ROWS;
/** @type {{ listing?: Listing, hash?: string, runtimes: Summary[] }} */
let shown = { runtimes: [] };

/** The worst first. Those that died badly follow those that are in trouble now. @param {Listing} listing */
export function everyRuntime({ runtimes, post_mortems }) {
  const inTrouble = runtimes.filter(({ status }) => status === "critical" || status === "warning");
  const running = new Set(
    runtimes.filter(({ status }) => status !== "exited").map(({ pid }) => pid),
  );
  const dead = post_mortems.filter(({ pid }) => !running.has(pid));
  return [
    ...new Map(
      [...inTrouble, ...dead, ...runtimes].map((summary) => [summary.pid, summary]),
    ).values(),
  ];
}

/** @param {Listing} listing */
export function showFleet(listing) {
  const runtimes = everyRuntime(listing);
  const { filter: words = "", sort } = here();
  const wanted = sorted(matching(runtimes, words), sort);
  const columns = COLUMNS.filter(({ applies }) => !applies || runtimes.some(applies));
  const visible = steadied(wanted, runtimes).slice(0, rowLimit);
  shown = { listing, hash: location.hash, runtimes: visible };

  document.title = `tenured · ${location.host}`;
  if (filter.value !== words) filter.value = words;
  byId("nothing").hidden = runtimes.length > 0;
  byId("fleet-table").hidden = runtimes.length === 0;
  update(
    byId("host-problems"),
    ...listing.problems.map(problemNotice),
    ...listing.crash_loops.map(crashLoopNotice),
  );
  update(byId("census"), ...census(wanted, runtimes.length, words));
  update(byId("columns"), el("tr", ...columns.map((column) => heading(column, sort))));
  update(rows, ...visible.flatMap((runtime) => row(runtime, columns)));
  const left = wanted.length - visible.length;
  update(
    byId("remainder"),
    wanted.length === 0 && "No runtime matches the filter.",
    left > 0 && el("button", `Show ${Math.min(left, PAGE_ROWS)} more`),
    left > 0 && ` ${visible.length} of ${format.counted(wanted.length, "runtime")} shown`,
  );
}

/** @param {Summary[]} matches @param {number} total @param {string} words */
function census(matches, total, words) {
  const part = matches.length < total ? `${matches.length.toLocaleString("en")} of ` : "";
  const chips = NOTEWORTHY.map((status) => {
    const count = matches.filter((summary) => summary.status === status).length;
    const href = linkTo({ ...here(), filter: withStatus(words, status) });
    return (
      count > 0 && keyed(status, having(el(`a.chip.${status}`, `${count} ${status}`), { href }))
    );
  });
  return [part + format.counted(total, "runtime"), ...chips];
}

/**
 * The daemon's order, worst first, unless `sort` names a column. Unknown values go last either way.
 * @param {Summary[]} runtimes @param {string} [sort] such as `cost`, or `-cost` for descending
 */
function sorted(runtimes, sort) {
  const column = COLUMNS.find(({ id }) => sort === id || sort === `-${id}`);
  if (!column) return runtimes;
  const direction = sort === column.id ? 1 : -1;
  const collator = new Intl.Collator(undefined, { numeric: true });
  return runtimes.toSorted((first, second) => {
    const [a, b] = [column.key(first), column.key(second)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return direction * (typeof a === "string" ? collator.compare(a, String(b)) : a - Number(b));
  });
}

/**
 * While someone is aiming at a row, every row stays and keeps its place. New ones go at the end.
 * @param {Summary[]} wanted @param {Summary[]} all
 * @returns {Summary[]}
 */
function steadied(wanted, all) {
  if (!isAimedAt(rows) || shown.hash !== location.hash) return wanted;
  const byPid = new Map(all.map((runtime) => [runtime.pid, runtime]));
  const placed = new Set(shown.runtimes.map(({ pid }) => pid));
  return [
    ...shown.runtimes.map(
      (old) => byPid.get(old.pid) ?? { ...old, status: /** @type {const} */ ("exited") },
    ),
    ...wanted.filter(({ pid }) => !placed.has(pid)),
  ];
}

/** A click sorts the worst first, a second reverses that, a third undoes it. @param {Column} column @param {string} [sort] */
function heading({ id, title, meaning, worstIsHigh }, sort = "") {
  const cycle = worstIsHigh ? [`-${id}`, id, ""] : [id, `-${id}`, ""];
  const next = cycle[cycle.indexOf(sort) + 1] ?? cycle[0];
  const order = { [id]: "ascending", [`-${id}`]: "descending" }[sort];
  const button = having(el("button", title), { value: next, title: meaning });
  return keyed(id, having(el(`th.${id}`, button), { scope: "col", "aria-sort": order }));
}

/** @param {Summary} runtime @param {Column[]} columns */
function row(runtime, columns) {
  const { pid, status } = runtime;
  const cells = columns.map(({ id, title, topic, applies, cell }) =>
    applies && !applies(runtime)
      ? el(`td.${id}`)
      : having(el(`td.${id}.${tone(runtime, topic)}`, ...cell(runtime)), { "data-title": title }),
  );
  const said = headlines(runtime);
  return [
    keyed(pid, having(el("tr", ...cells), { "data-pid": pid, "data-status": status })),
    said.length > 0 &&
      keyed(`said ${pid}`, el("tr.said", having(el("td", ...said), { colspan: columns.length }))),
  ];
}

/** @param {Summary} runtime */
function nameCell(runtime) {
  const { application, pid, status, pod_name, unit, user } = runtime;
  const about = [`pid ${pid}`, status === "exited" && status, pod_name ?? unit ?? user];
  return [
    having(el(`i.dot.${standing(runtime)}`), { role: "img", "aria-label": status, title: status }),
    having(el("a", ...name(application)), { href: linkTo({ pid }) }),
    el("small", about.filter(Boolean).join(" · ")),
  ];
}

/** @param {Summary} runtime */
function heapCell({ heap_used_bytes: used, heap_max_bytes: max }) {
  if (used == null || !max) return [format.bytes(used)];
  const meter = having(el("span.meter"), { "--share": Math.min(used / max, 1).toFixed(3) });
  return [format.bytes(used), el("span.muted", ` of ${format.bytes(max)}`), meter];
}

/** @param {Summary} runtime */
function pausedNow({ pause_in_progress_seconds: age }) {
  return age != null && age >= 1 && el("small", `paused for ${format.span(age)}`);
}

/** @param {Summary} runtime */
function forecastCell(runtime) {
  const forecast = nearestForecast(runtime);
  if (!forecast) return [format.UNKNOWN];
  const when = el(
    forecast.isRoutine ? "span.muted" : "span",
    format.span(forecast.expected_seconds),
  );
  return [when, el("small", forecast.until)];
}

filter.addEventListener("input", () => adjust({ filter: filter.value }));

byId("columns").addEventListener("click", (event) => {
  const sort = target(event, "button")?.getAttribute("value");
  if (sort != null) adjust({ sort });
});

rows.addEventListener("click", (event) => {
  const said = target(event, ".said");
  const pid = (said?.previousElementSibling ?? target(event, "[data-pid]"))?.getAttribute(
    "data-pid",
  );
  const isSelecting = getSelection()?.type === "Range";
  if (pid && !target(event, "a, button") && !isSelecting) location.hash = linkTo({ pid });
});

byId("remainder").addEventListener("click", (event) => {
  if (!target(event, "button") || !shown.listing) return;
  rowLimit += PAGE_ROWS;
  showFleet(shown.listing);
});
