// The daemon's JSON, as far as the page uses it. docs/api.md defines every field.

/**
 * @typedef {"critical" | "warning" | "unreadable" | "ok" | "exited"} Status
 * @typedef {"pause" | "cost" | "headroom" | "forecast"} Topic
 * @typedef {"young" | "cycle" | "full" | "unknown"} Kind
 * @typedef {{ reason: string, severity: string, detail: string, fix: string }} Problem
 * @typedef {{ expected_seconds: number, cautious_seconds: number }} Forecast
 * @typedef {{ rule: string, severity: "critical" | "warning" | "info", text: string, advice: string }} Finding
 * @typedef {{ rule: string, text: string }} Unjudged
 * @typedef {{ reason: string, text: string, abnormal: boolean, time_seconds: number }} Exit
 * @typedef {{ application: string, finding: Finding }} CrashLoop
 */

/**
 * @typedef {object} Listing
 * @property {Problem[]} problems
 * @property {Summary[]} runtimes
 * @property {Summary[]} post_mortems
 * @property {CrashLoop[]} crash_loops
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
 * @property {?string} pod_namespace
 * @property {?string} pod_name
 * @property {?string} container_name
 * @property {?string} unit
 * @property {Record<string, string>} labels
 * @property {string[]} sources
 * @property {Status} status
 * @property {{ status: Status, about: Topic, text: string }[]} concerns
 * @property {Finding[]} diagnosis
 * @property {Problem[]} problems
 * @property {?Exit} exit
 * @property {?Process} process
 * @property {boolean} promotes
 * @property {?number} gc_cpu_ratio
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
 * @property {?string} why_no_heap_exhaustion
 * @property {?Forecast} memory_exhaustion
 */

/**
 * @typedef {object} Process
 * @property {?number} resident_bytes
 * @property {?number} swap_bytes
 * @property {?number} memory_limit_bytes
 * @property {?number} working_set_bytes
 * @property {?number} cpu_limit_cores
 * @property {?number} metaspace_max_bytes
 */

/**
 * @typedef {Summary & {
 *   start_time_seconds: ?number,
 *   kinds: KindSummary[],
 *   watch_id: string,
 *   unjudged: Unjudged[],
 *   settings: Record<string, string>,
 *   settings_fingerprint: ?string,
 *   pauses: Pause[],
 *   earlier_pauses: Pause[],
 *   timeline: Stretch[],
 *   heap: { sampled_at: number, used_bytes: number, old_used_bytes: ?number }[],
 * }} Detail
 */

/**
 * @typedef {object} Stretch
 * @property {number} from_at
 * @property {number} to_at
 * @property {?number} heap_low_bytes
 * @property {?number} heap_high_bytes
 * @property {?number} old_low_bytes
 * @property {?number} live_bytes
 * @property {?number} resident_bytes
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
 * @property {?string} why_no_phases
 * @property {?Split} split
 * @property {?number} major_faults
 * @property {?string} long_because
 */

/**
 * @typedef {"cpu" | "cpu_wait" | "throttled" | "safepoint" | "other"} Part
 * @typedef {Record<`${Part}_seconds`, ?number>} Split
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

/** @param {AbortSignal} signal @returns {Promise<Listing>} */
export async function fetchListing(signal) {
  return (await get("api/v1/runtimes", signal)).json();
}

/** @param {string} pid @param {AbortSignal} signal @returns {Promise<Detail>} */
export async function fetchDetail(pid, signal) {
  return (await get(`api/v1/runtimes/${encodeURIComponent(pid)}`, signal)).json();
}

/** Fails unless the daemon answers. @param {AbortSignal} signal */
export async function ping(signal) {
  await (await get("-/healthy", signal)).text();
}

/** @param {string} path @param {AbortSignal} signal */
async function get(path, signal) {
  // Not relative to the document, whose URL may hold a password that fetch() would refuse.
  const url = new URL(path, location.origin + location.pathname);
  const limited = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
  const response = await fetch(url, { signal: limited });
  if (!response.ok) throw new Refused(response.status);
  return response;
}
