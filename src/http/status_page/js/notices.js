// What is wrong with a runtime or the host, in words.

/** @import { Problem, Summary, Topic } from "./api.js" */
import { el } from "./dom.js";

/** @param {Problem} problem */
export function problemNotice({ severity, reason, detail, fix }) {
  const what = el("span", el("code", reason), ` ${detail}`);
  return el(`p.notice.${severity}`, what, el("span.fix", el("b", "Fix "), fix));
}

/** @param {Summary} runtime @param {{ advice: boolean }} including */
export function notices(runtime, including) {
  const problems = runtime.problems.filter((it) => including.advice || it.severity !== "advice");
  return [
    ...runtime.concerns.map(({ status, text }) => el(`p.notice.${status}`, text)),
    ...problems.map(problemNotice),
  ];
}

/** The class that colours a figure on this topic. @param {Summary} runtime @param {Topic} [topic] */
export function tone(runtime, topic) {
  return runtime.concerns.find(({ about }) => about === topic)?.status ?? "";
}
