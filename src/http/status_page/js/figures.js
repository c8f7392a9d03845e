// The row of large numbers in a runtime's view.

/** @import { Summary, Topic } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { el, keyed } from "./dom.js";
import { nearestForecast } from "./forecast.js";
import * as format from "./format.js";
import { tone } from "./notices.js";

/** Only those that apply to it. @param {Summary} runtime @param {number} [seen] its pauses so far */
export function figures(runtime, seen) {
  /** @param {string} title @param {string} value @param {Child} note @param {Topic} [topic] */
  const figure = (title, value, note, topic) =>
    keyed(
      title,
      el(
        "div.card",
        el("span.muted", title),
        el(`b.${tone(runtime, topic)}`, value),
        el("small", note),
      ),
    );
  /** @param {string} name @param {?number} seconds */
  const named = (name, seconds) => (seconds ? `${name}\u00a0${format.duration(seconds)}` : "");

  const pausedFor = runtime.pause_in_progress_seconds ?? 0;
  const bounds = [
    named("max", runtime.pause_max_seconds),
    named("goal", runtime.pause_goal_seconds),
  ];
  const heapLimit = runtime.heap_max_bytes ?? runtime.heap_capacity_bytes;
  const { resident_bytes: resident, memory_limit_bytes: memoryLimit } = runtime.process ?? {};
  const free = runtime.old_headroom_bytes;
  const forecast = nearestForecast(runtime);
  return [
    figure(
      pausedFor >= 1 ? "Paused now for" : "p99 pause",
      format.duration(pausedFor >= 1 ? pausedFor : runtime.pause_p99_seconds),
      bounds.filter(Boolean).join(" · "),
      "pause",
    ),
    figure(
      "Pauses",
      format.rate(runtime.pauses_per_second),
      seen !== undefined && `${seen.toLocaleString("en")} seen`,
    ),
    figure("Cost", format.percent(runtime.cost_ratio), "of its time stopped", "cost"),
    runtime.gc_cpu_ratio != null &&
      figure("GC CPU", format.percent(runtime.gc_cpu_ratio), "of its processors"),
    figure(
      "Heap",
      format.bytes(runtime.heap_used_bytes),
      heapLimit != null && `of ${format.bytes(heapLimit)}`,
    ),
    resident != null &&
      figure(
        "Process memory",
        format.bytes(resident),
        memoryLimit ? `limit ${format.bytes(memoryLimit)}` : "resident",
      ),
    runtime.promotes &&
      figure(
        runtime.promotion_estimated ? "Headroom, estimated" : "Promotion headroom",
        format.times(runtime.promotion_headroom_ratio),
        free != null && `${format.bytes(free)} free in old`,
        "headroom",
      ),
    runtime.status !== "exited" &&
      figure(
        forecast?.title ?? "Forecast",
        forecast ? format.span(forecast.expected_seconds) : format.UNKNOWN,
        forecast
          ? `or as soon as ${format.span(forecast.cautious_seconds)}`
          : (runtime.why_no_heap_exhaustion ?? "none"),
        "forecast",
      ),
  ];
}
