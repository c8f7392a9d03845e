// What the words in the filter mean.

/** @import { Status, Summary } from "./api.js" */

/** `pid 1405`, as the table prints it, or `pid:1405`. */
const PID = /(?<!\S)pid[\s:=]+(?=\d)/g;

/** @param {string} filter */
function terms(filter) {
  return filter.toLowerCase().replace(PID, "pid:").split(/\s+/).filter(Boolean);
}

/**
 * The runtimes that meet every term. `pid:` and `status:` take a whole value, and any other word
 * may be anywhere in what names the runtime.
 * @param {Summary[]} runtimes @param {string} filter
 */
export function matching(runtimes, filter) {
  const wanted = terms(filter);
  if (wanted.length === 0) return runtimes;
  return runtimes.filter((runtime) => {
    const known = names(runtime).join(" ").toLowerCase();
    return wanted.every((term) => {
      const [, field, value] = /^(pid|status):(.+)/.exec(term) ?? [];
      if (field === "pid") return runtime.pid === value || runtime.pid.split(/\D/)[0] === value;
      return field === "status" ? runtime.status === value : known.includes(term);
    });
  });
}

/** @param {Summary} summary */
function names(summary) {
  return [
    ...[
      summary.application,
      summary.pid,
      summary.runtime,
      summary.version,
      summary.collector,
      summary.status,
      summary.exit?.reason,
    ],
    ...[summary.user, summary.unit, summary.container_id, summary.container_name],
    ...[summary.pod_uid, summary.pod_name, summary.pod_namespace],
    ...Object.entries(summary.labels).map(([name, value]) => `${name}=${value}`),
    ...summary.diagnosis.map(({ rule }) => rule),
  ];
}

/** `filter`, narrowed to one status. @param {string} filter @param {Status} status */
export function withStatus(filter, status) {
  const others = terms(filter).filter((term) => !term.startsWith("status:"));
  return [...others, `status:${status}`].join(" ");
}
