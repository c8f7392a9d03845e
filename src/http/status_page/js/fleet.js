// The table of runtimes.

/** @import { Listing, Status, Summary, Topic } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { byId, el, having, target, update } from "./dom.js";
import * as format from "./format.js";
import { notices, problemNotice, tone } from "./notices.js";
import { adjust, here, linkTo } from "./place.js";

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
 * @property {(runtime: Summary) => string | number | null | undefined} key
 * @property {(runtime: Summary) => Child[]} cell
 */

/** @type {Column[]} */
const COLUMNS = [
  { id: "application", title: "Application", key: (it) => it.application, cell: nameCell },
  {
    id: "collector",
    title: "Collector",
    key: (it) => it.collector,
    cell: (it) => [
      it.collector ?? format.UNKNOWN,
      el("small", `${it.runtime} ${it.version ?? ""}`),
    ],
  },
  {
    id: "heap",
    title: "Heap",
    meaning: "In use, of the most that it may grow to",
    worstIsHigh: true,
    key: (it) => it.heap_used_bytes,
    cell: heapCell,
  },
  {
    id: "rate",
    title: "Pauses",
    meaning: "How often it has paused lately",
    worstIsHigh: true,
    key: (it) => it.pauses_per_second,
    cell: (it) => [format.rate(it.pauses_per_second)],
  },
  {
    id: "p99",
    title: "p99",
    meaning: "99% of recent pauses were no longer than this",
    topic: "pause",
    worstIsHigh: true,
    key: (it) => it.pause_p99_seconds,
    cell: (it) => [format.duration(it.pause_p99_seconds), pausedNow(it)],
  },
  {
    id: "cost",
    title: "Cost",
    meaning: "The share of time spent in pauses, as a decaying average",
    topic: "cost",
    worstIsHigh: true,
    key: (it) => it.cost_ratio,
    cell: (it) => [format.percent(it.cost_ratio)],
  },
  {
    id: "headroom",
    title: "Headroom",
    meaning: "How many padded promotions the old generation can still take",
    topic: "headroom",
    key: (it) => it.promotion_headroom_ratio,
    cell: (it) => [format.times(it.promotion_headroom_ratio)],
  },
  {
    id: "forecast",
    title: "Forecast",
    meaning: "When live data will fill the heap, or else when the old generation will be full",
    topic: "forecast",
    key: (it) => (it.heap_exhaustion ?? it.old_full)?.expected_seconds,
    cell: forecastCell,
  },
];

const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const rows = byId("rows");

let rowLimit = PAGE_ROWS;
/** @type {{ listing?: Listing, hash?: string, order: string[] }} */
let shown = { order: [] };

/** @param {Listing} listing */
export function showFleet(listing) {
  const { runtimes } = listing;
  const place = here();
  document.title = `tenured · ${location.host}`;
  if (document.activeElement !== filter) filter.value = place.filter ?? "";
  byId("nothing").hidden = runtimes.length > 0;
  byId("fleet-table").hidden = runtimes.length === 0;
  update(byId("host-problems"), ...listing.problems.map(problemNotice));
  update(byId("census"), format.counted(runtimes.length, "runtime"), ...census(runtimes));
  update(byId("columns"), el("tr", ...COLUMNS.map((column) => heading(column, place.sort))));

  const wanted = steadied(sorted(matching(runtimes, place.filter ?? ""), place.sort));
  const visible = wanted.slice(0, rowLimit);
  shown = { listing, hash: location.hash, order: visible.map(({ pid }) => pid) };
  update(rows, ...visible.flatMap(row));
  const left = wanted.length - visible.length;
  update(
    byId("remainder"),
    wanted.length === 0 && "No runtime matches the filter.",
    left > 0 && el("button", `Show ${Math.min(left, PAGE_ROWS)} more`),
    left > 0 && ` ${visible.length} of ${format.counted(wanted.length, "runtime")} shown`,
  );
}

/** @param {Summary[]} runtimes */
function census(runtimes) {
  return NOTEWORTHY.map((status) => {
    const count = runtimes.filter((it) => it.status === status).length;
    const chip = el(`a.chip.${status}`, `${count} ${status}`);
    return count > 0 && having(chip, { href: linkTo({ filter: status }) });
  });
}

/** Every word must be somewhere in what names the runtime. @param {Summary[]} runtimes @param {string} text */
function matching(runtimes, text) {
  const words = text.toLowerCase().split(/\s+/);
  return runtimes.filter((it) => {
    const names = [it.application, it.pid, it.runtime, it.version, it.collector, it.status];
    const where = [it.user, it.unit, it.container_id, it.pod_uid, ...Object.values(it.labels)];
    const known = [...names, ...where].join(" ").toLowerCase();
    return words.every((word) => known.includes(word));
  });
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

/** Keeps the rows in place while someone is aiming at one. @param {Summary[]} runtimes */
function steadied(runtimes) {
  const isAimedAt = matchMedia("(hover: hover)").matches && rows.matches(":hover, :focus-within");
  if (!isAimedAt || shown.hash !== location.hash) return runtimes;
  const places = new Map(shown.order.map((pid, at) => [pid, at]));
  return runtimes.toSorted(
    (a, b) => (places.get(a.pid) ?? places.size) - (places.get(b.pid) ?? places.size),
  );
}

/** A click sorts the worst first, a second reverses that, a third undoes it. @param {Column} column @param {string} [sort] */
function heading({ id, title, meaning, worstIsHigh }, sort = "") {
  const cycle = worstIsHigh ? [`-${id}`, id, ""] : [id, `-${id}`, ""];
  const next = cycle[cycle.indexOf(sort) + 1] ?? cycle[0];
  const order = { [id]: "ascending", [`-${id}`]: "descending" }[sort];
  const button = having(el("button", title), { value: next, title: meaning });
  return having(el(`th.${id}`, button), { scope: "col", "aria-sort": order });
}

/** @param {Summary} runtime */
function row(runtime) {
  const cells = COLUMNS.map(({ id, title, topic, cell }) =>
    having(el(`td.${id}.${tone(runtime, topic)}`, ...cell(runtime)), { "data-title": title }),
  );
  const said = notices(runtime);
  return [
    having(el("tr", ...cells), { "data-pid": runtime.pid, "data-status": runtime.status }),
    said.length > 0 && el("tr.said", having(el("td", ...said), { colspan: COLUMNS.length })),
  ];
}

/** @param {Summary} runtime */
function nameCell({ application, pid, status, unit, user }) {
  const about = [`pid ${pid}`, unit ?? user, status === "exited" && status].filter(Boolean);
  return [
    having(el(`i.dot.${status}`), { role: "img", "aria-label": status, title: status }),
    having(el("a", application), { href: linkTo({ pid }), title: application }),
    el("small", about.join(" · ")),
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
function forecastCell({ heap_exhaustion, old_full }) {
  const forecast = heap_exhaustion ?? old_full;
  if (!forecast) return [format.UNKNOWN];
  const what = heap_exhaustion ? "to a full heap" : "to a full old gen";
  const when = el(heap_exhaustion ? "span" : "span.muted", format.span(forecast.expected_seconds));
  return [when, el("small", what)];
}

filter.addEventListener("input", () => adjust({ filter: filter.value }));

byId("columns").addEventListener("click", (event) => {
  const sort = target(event, "button")?.getAttribute("value");
  if (sort != null) adjust({ sort });
});

rows.addEventListener("click", (event) => {
  const pid = target(event, "[data-pid]")?.getAttribute("data-pid");
  const isSelecting = getSelection()?.type === "Range";
  if (pid && !target(event, "a") && !isSelecting) location.hash = linkTo({ pid });
});

byId("remainder").addEventListener("click", (event) => {
  if (!target(event, "button") || !shown.listing) return;
  rowLimit += PAGE_ROWS;
  showFleet(shown.listing);
});
