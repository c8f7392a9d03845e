// Shows the view that the URL names, and keeps it fresh for as long as someone is looking.

/** @import { Detail, Listing } from "./api.js" */
import { Refused, fetchDetail, fetchListing, ping } from "./api.js";
import { byId, update } from "./dom.js";
import { everyRuntime, showFleet } from "./fleet.js";
import { clock } from "./format.js";
import { here } from "./place.js";
import { showMissing, showRuntime, showSummary } from "./runtime.js";
import { holdingStill } from "./steady.js";

const TICK_MS = 1000;

/** With a tick's wait before it, a daemon that hangs is called so within 3 s. */
const LATE_MS = 1500;

/** A long list is fetched less often, so that an open tab costs the daemon next to nothing. */
const REST_MS_PER_RUNTIME = 5;

/** @template T @typedef {{ value: T, at: number }} Answer */

/**
 * The latest answers, which are on show until there are newer ones.
 * @type {{ listing?: Answer<Listing>, detail?: Answer<Detail> }}
 */
const latest = {};

/** A new object for each view that is opened. @type {{ pid?: string, isGone?: boolean } | undefined} */
let view;

/** Where the reader left the table. */
const table = { hash: "#", scroll: 0 };

/** Ends the refreshing that is going on. */
let stop = new AbortController();

/** Draws the best that is known of the view, and returns when that was learnt. */
function draw() {
  const { listing, detail } = latest;
  const pid = view?.pid;
  byId("fleet").hidden = pid !== undefined || !listing;
  byId("runtime").hidden = pid === undefined;
  if (pid === undefined) {
    if (listing) showFleet(listing.value);
    return listing?.at;
  }
  if (detail?.value.pid === pid) {
    showRuntime(detail.value, detail.at, table.hash);
    return detail.at;
  }
  const summary = listing && everyRuntime(listing.value).find((listed) => listed.pid === pid);
  if (summary) showSummary(summary, table.hash);
  else showMissing(pid, view?.isGone ?? false, table.hash);
  return summary && listing?.at;
}

/** Asks for what the view shows, or only for a sign of life. @param {AbortSignal} signal @param {boolean} isFirst */
async function ask(signal, isFirst) {
  const { listing } = latest;
  const pid = view?.pid;
  const rest = listing ? listing.value.runtimes.length * REST_MS_PER_RUNTIME : 0;
  if (pid !== undefined) {
    latest.detail = { value: await fetchDetail(pid, signal), at: Date.now() / 1000 };
  } else if (isFirst || !listing || Date.now() >= listing.at * 1000 + rest) {
    latest.listing = { value: await fetchListing(signal), at: Date.now() / 1000 };
  } else {
    await ping(signal);
    return false;
  }
  return true;
}

/** Refreshes until the view changes or the tab is hidden. */
async function follow() {
  stop.abort();
  stop = new AbortController();
  const { signal } = stop;
  for (let isLive = false; !signal.aborted;) {
    const late = setTimeout(() => signal.aborted || report(new Error("late")), LATE_MS);
    /** @type {{ isNews: boolean } | { error: unknown }} */
    const outcome = await ask(signal, !isLive).then(
      (isNews) => ({ isNews }),
      (error) => ({ error }),
    );
    clearTimeout(late);
    if (signal.aborted) return;
    isLive = "isNews" in outcome;
    if ("error" in outcome) {
      report(outcome.error);
    } else {
      if (outcome.isNews) holdingStill(draw);
      showPulse(document.hidden ? "paused" : "live", null);
    }
    await new Promise((resolve) => setTimeout(resolve, TICK_MS));
    if (document.hidden && !signal.aborted) return showPulse("paused", null);
  }
}

/** @param {unknown} error */
function report(error) {
  const status = error instanceof Refused ? error.status : undefined;
  const isGone = status === 404 && view?.pid !== undefined;
  if (view) view.isGone = isGone;
  const at = draw();
  const age = at ? ` What you see is from ${clock(at)}.` : "";
  if (isGone) return showPulse("not live", `No runtime has the pid ${view?.pid} now.${age}`);
  const what = status ? `cannot be reached: HTTP ${status}` : "is not answering";
  showPulse("not live", `The daemon ${what}.${age} Still trying…`);
}

/** @param {"live" | "not live" | "paused"} pulse @param {?string} trouble */
function showPulse(pulse, trouble) {
  document.body.classList.toggle("stale", pulse !== "live");
  byId("trouble").hidden = trouble === null;
  update(byId("trouble"), trouble);
  update(byId("pulse"), pulse);
}

function navigate() {
  const { pid } = here();
  if (pid === undefined) table.hash = location.hash || "#";
  if (view && pid === view.pid) return void draw();

  if (view && view.pid === undefined) table.scroll = scrollY;
  view = { pid };
  draw();
  scrollTo(0, pid === undefined ? table.scroll : 0);
  follow();
}

// The browser would restore the position before the view is there to be scrolled.
history.scrollRestoration = "manual";
update(byId("host"), location.host);
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) showPulse("paused", null);
  else follow();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
navigate();
