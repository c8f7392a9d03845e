// The daemon's JSON, as far as the page uses it. docs/api.md defines every field.

/**
 * @typedef {"critical" | "warning" | "unreadable" | "ok" | "exited"} Status
 * @typedef {"pause" | "cost" | "headroom" | "forecast"} Topic
 * @typedef {"young" | "cycle" | "full" | "unknown"} Kind
 * @typedef {{ reason: string, severity: string, detail: string, fix: string }} Problem
 * @typedef {{ expected_seconds: number, cautious_seconds: number }} Forecast
 * @typedef {{ daemon_version: string, problems: Problem[], runtimes: Summary[] }} Listing
 */

/**
 * @typedef {object} Summary
 * @property {string} application
 * @property {string} pid
 * @property {string} runtime
 * @property {?string} version
 * @property {?string} collector
 * @property {?string} user
 * @property {?string} container_id
 * @property {?string} pod_uid
 * @property {?string} unit
 * @property {Record<string, string>} labels
 * @property {string[]} sources
 * @property {Status} status
 * @property {{ status: Status, about: Topic, text: string }[]} concerns
 * @property {Problem[]} problems
 * @property {number} uptime_seconds
 * @property {?number} heap_used_bytes
 * @property {?number} heap_capacity_bytes
 * @property {?number} heap_max_bytes
 * @property {?number} pauses_per_second
 * @property {?number} pause_p99_seconds
 * @property {?number} pause_max_seconds
 * @property {?number} pause_goal_seconds
 * @property {?number} pause_in_progress_seconds
 * @property {?number} cost_ratio
 * @property {?number} old_headroom_bytes
 * @property {?number} promotion_headroom_ratio
 * @property {boolean} promotion_estimated
 * @property {?Forecast} old_full
 * @property {?Forecast} heap_exhaustion
 */

/**
 * @typedef {Summary & {
 *   start_time_seconds: ?number,
 *   kinds: KindSummary[],
 *   pauses: Pause[],
 *   heap: { sampled_at: number, used_bytes: number, old_used_bytes: ?number }[],
 * }} Detail
 */

/**
 * @typedef {object} KindSummary
 * @property {Kind} kind
 * @property {number} count
 * @property {?number} avg_seconds
 * @property {?number} padded_avg_seconds
 * @property {?number} p99_seconds
 * @property {?number} max_seconds
 * @property {?number} interval_avg_seconds
 * @property {?number} cost_ratio
 */

/**
 * @typedef {object} Pause
 * @property {number} id
 * @property {Kind} kind
 * @property {?string} step
 * @property {?string} cause
 * @property {number} started_at
 * @property {boolean} start_estimated
 * @property {number} duration_seconds
 * @property {boolean} duration_estimated
 * @property {number} count
 * @property {?number} avg_seconds
 * @property {?number} padded_avg_seconds
 * @property {?number} heap_before_bytes
 * @property {?number} heap_after_bytes
 * @property {?number} promoted_bytes
 * @property {?number} promotion_padded_avg_bytes
 * @property {?number} old_headroom_bytes
 * @property {Phase[]} phases
 */

/**
 * @typedef {{ count: number, min_seconds: number, mean_seconds: number, max_seconds: number }} Workers
 * @typedef {{ name: string, depth: number, seconds: number, workers: ?Workers }} Phase
 */

const TIMEOUT_MS = 8000;

/** The daemon, or a proxy in front of it, answered with something other than 200. */
export class Refused extends Error {
  /** @param {number} status */
  constructor(status) {
    super(`HTTP ${status}`);
    this.status = status;
  }
}

/** @returns {Promise<Listing>} */
export function fetchListing() {
  return get("api/v1/runtimes");
}

/** @param {string} pid @returns {Promise<Detail>} */
export function fetchDetail(pid) {
  return get(`api/v1/runtimes/${encodeURIComponent(pid)}`);
}

/** @param {string} path */
async function get(path) {
  // Not relative to the document, whose URL may hold a password that fetch() would refuse.
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Refused(response.status);
  return response.json();
}
