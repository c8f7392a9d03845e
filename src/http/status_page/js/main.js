// Shows the view that the URL names, and keeps it fresh for as long as someone is looking.

import { Refused, fetchDetail, fetchListing } from "./api.js";
import { byId, update } from "./dom.js";
import { showFleet } from "./fleet.js";
import { clock } from "./format.js";
import { here } from "./place.js";
import { showRuntime } from "./runtime.js";

const REFRESH_MS = 1000;

/** A long list is refreshed less often, so that an open tab costs the daemon next to nothing. */
const REFRESH_MS_PER_RUNTIME = 5;

/** @type {{ pid: string | undefined, draw?: () => void, answeredAt?: number, timer?: number }} */
let view = { pid: undefined };

/** @param {string | undefined} pid */
async function load(pid) {
  if (pid !== undefined) {
    const detail = await fetchDetail(pid);
    return { draw: () => showRuntime(detail), wait: REFRESH_MS };
  }
  const listing = await fetchListing();
  const wait = Math.max(REFRESH_MS, listing.runtimes.length * REFRESH_MS_PER_RUNTIME);
  return { draw: () => showFleet(listing), wait };
}

async function refresh() {
  const mine = view;
  const answer = await load(mine.pid).catch((error) => ({ error, wait: 2 * REFRESH_MS }));
  // The reader has moved on while we waited.
  if (mine !== view) return;
  clearTimeout(mine.timer);
  mine.timer = setTimeout(() => document.hidden || refresh(), answer.wait);

  if ("error" in answer) return report(explain(answer.error));
  Object.assign(mine, { draw: answer.draw, answeredAt: Date.now() / 1000 });
  report(null);
  byId(mine.pid === undefined ? "fleet" : "runtime").hidden = false;
  answer.draw();
}

/** @param {unknown} error */
function explain(error) {
  const age = view.answeredAt ? ` What you see is from ${clock(view.answeredAt)}.` : "";
  if (!(error instanceof Refused)) return `The daemon is not answering.${age} Still trying…`;
  if (error.status === 404 && view.pid) return `No runtime has the pid ${view.pid} now.${age}`;
  return `The daemon cannot be reached: ${error.message}.${age} Still trying…`;
}

/** @param {?string} trouble */
function report(trouble) {
  document.body.classList.toggle("stale", trouble !== null);
  byId("trouble").hidden = trouble === null;
  update(byId("trouble"), trouble);
  update(byId("pulse"), trouble ? "not live" : "live");
}

function navigate() {
  const { pid } = here();
  if (pid === view.pid && view.draw) return view.draw();
  clearTimeout(view.timer);
  view = { pid };
  byId("fleet").hidden = byId("runtime").hidden = true;
  refresh();
}

update(byId("host"), location.host);
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.draw?.());
navigate();
