// One runtime's view, alive or dead.

/** @import { Detail, Pause, Summary } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { background } from "./background.js";
import { drawCharts } from "./charts.js";
import { byId, el, having, printable, target, update } from "./dom.js";
import { figures } from "./figures.js";
import * as format from "./format.js";
import { exitNotice, findingNotice, name, problemNotice, standing } from "./notices.js";
import { pausePanel } from "./pause.js";
import { adjust, here, linkTo } from "./place.js";
import { isAimedAt } from "./steady.js";
import { kindTable, latestTable } from "./tables.js";

const LATEST_ROWS = 8;

/**
 * The pauses on show, which can be chosen even after the daemon has let them go.
 * @type {{ watch?: string, pauses: Pause[], latest: Pause[], pinned?: Pause }}
 */
let shown = { pauses: [], latest: [] };

/** @param {Detail} runtime @param {number} answeredAt @param {string} back the link to the table */
export function showRuntime(runtime, answeredAt, back) {
  const origin = runtime.start_time_seconds ?? answeredAt - runtime.uptime_seconds;
  const { pause: link, range } = here();
  if (shown.watch !== runtime.watch_id) shown = { watch: runtime.watch_id, pauses: [], latest: [] };

  const kept = [...runtime.earlier_pauses, ...runtime.pauses];
  const pauses = range === "latest" ? runtime.pauses : kept;
  const pinned = link ? linkedPause(link, kept) : undefined;
  const chosen = link ? pinned : longest(pauses);
  const isHeld = shown.latest.length > 0 && isAimedAt(byId("latest"));
  const latest = isHeld ? shown.latest : runtime.pauses.slice(-LATEST_ROWS);
  shown = { ...shown, pauses, latest, pinned };

  const seen = runtime.kinds.reduce((sum, { count }) => sum + count, 0);
  showSummary(runtime, back, seen);
  update(byId("range"), ...toolbar(runtime, range === "latest"));
  update(byId("chosen"), ...pausePanel(chosen, { pauses, origin, isPinned: Boolean(link) }));
  update(byId("kinds"), el("h2", "By kind"), kindTable(runtime));
  const held = isHeld && el("small", "held while you point at them");
  update(byId("latest"), el("h2", "Latest pauses", held), latestTable(latest, origin, chosen));
  update(byId("background"), ...background(runtime));
  drawCharts(runtime, pauses, { origin, chosen, choose: ({ id }) => choose(id) });
}

/**
 * What the table knows of a runtime, which stands alone until its history has come.
 * @param {Summary} runtime @param {string} back @param {number} [seen] its pauses, once the history is there
 */
export function showSummary(runtime, back, seen) {
  const { application, status, exit, diagnosis, problems } = runtime;
  const chip = el(`span.chip.${standing(runtime)}`, status);
  const peers = having(el("a", "every process with this name"), {
    href: linkTo({ filter: application }),
  });
  document.title = `${printable(application)} · tenured`;
  byId("history").hidden = seen === undefined;
  update(
    byId("identity"),
    title(back, el("span.name", ...name(application)), chip),
    el("p.muted", facts(runtime)),
  );
  update(
    byId("notices"),
    exit && exitNotice(exit),
    status === "exited" &&
      el("p.last-words.muted", "Everything below is as it was at the end. See ", peers, "."),
    ...diagnosis.map(findingNotice),
    ...problems.map(problemNotice),
  );
  update(byId("figures"), ...figures(runtime, seen));
}

/** For a link to a runtime that nothing is known of. @param {string} pid @param {boolean} isGone @param {string} back */
export function showMissing(pid, isGone, back) {
  const why =
    "This runtime is no longer kept. One that died badly is kept for an hour, and any other for about a minute.";
  document.title = `pid ${printable(pid)} · tenured`;
  byId("history").hidden = true;
  update(byId("identity"), title(back, `pid ${pid}`));
  update(byId("notices"), isGone && el("p.notice.exited", why));
  update(byId("figures"));
}

/** A pause's number is its own only within one watch, so the link has both. @param {number | string} id */
function linkOf(id) {
  return `${id}-${shown.watch}`;
}

/** @param {number | string} id empty for the longest */
function choose(id) {
  adjust({ pause: id === "" ? "" : linkOf(id) });
}

/** The fullest copy of it that we have. @param {string} link @param {Pause[]} kept */
function linkedPause(link, kept) {
  const copies = [...kept, ...shown.latest, ...shown.pauses, shown.pinned].filter(
    (pause) => pause !== undefined && linkOf(pause.id) === link,
  );
  return copies.toSorted((a, b) => (b?.phases.length ?? 0) - (a?.phases.length ?? 0))[0];
}

/** @param {Pause[]} pauses */
function longest(pauses) {
  return pauses.toSorted((a, b) => a.duration_seconds - b.duration_seconds).at(-1);
}

/** @param {string} back @param {...Child} what */
function title(back, ...what) {
  return el("h1", having(el("a", "Runtimes"), { href: back }), el("span.muted", "/"), ...what);
}

/** @param {Summary} summary */
function facts(summary) {
  const container = summary.container_name ?? summary.container_id?.slice(0, 12);
  const pod = summary.pod_name ? `${summary.pod_namespace}/${summary.pod_name}` : summary.pod_uid;
  const all = [
    `pid ${summary.pid}`,
    `${summary.runtime} ${summary.version ?? ""}`,
    summary.collector,
    `${summary.status === "exited" ? "ran for" : "up"} ${format.span(summary.uptime_seconds)}`,
    summary.user && `user ${summary.user}`,
    summary.unit,
    container && `container ${container}`,
    pod && `pod ${pod}`,
    ...Object.entries(summary.labels).map(([label, value]) => `${label}=${value}`),
    summary.sources.length > 0 && `read from ${summary.sources.join(" and ")}`,
  ];
  return all.filter(Boolean).join(" · ");
}

/** @param {Detail} runtime @param {boolean} isLatest */
function toolbar({ pid, uptime_seconds: now, pauses, earlier_pauses: earlier }, isLatest) {
  /** @param {string} range @param {string} text @param {boolean} isOn */
  const button = (range, text, isOn) =>
    having(el("button", text), { "data-range": range, "aria-pressed": String(isOn) });
  const ranges =
    earlier[0] &&
    el(
      "span.buttons",
      button("", `Last ${format.span(now - earlier[0].started_at)}`, !isLatest),
      button("latest", `Latest ${pauses.length} pauses`, isLatest),
    );
  const note =
    ranges && !isLatest && "In the shaded part, only the longest pause of each stretch is kept.";
  const href = `api/v1/report/${encodeURIComponent(pid)}`;
  return [ranges, el("small", note), having(el("a", "Download report"), { href, download: "" })];
}

byId("runtime").addEventListener("click", (event) => {
  const range = target(event, "[data-range]")?.getAttribute("data-range");
  if (range != null) adjust({ range });
  const id = target(event, "[data-pause]")?.getAttribute("data-pause");
  if (id == null) return;
  choose(id);
  byId("chosen").scrollIntoView({ block: "nearest" });
});
