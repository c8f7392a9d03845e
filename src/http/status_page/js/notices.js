// What is wrong with a runtime or the host, in words.

/** @import { Problem, Summary, Topic } from "./api.js" */
import { el } from "./dom.js";

/** @param {Problem} problem */
export function problemNotice({ severity, reason, detail, fix }) {
  const what = el("span", el("code", reason), ` ${detail}`);
  return el(`p.notice.${severity}`, what, el("span.fix", el("b", "Fix "), fix));
}

/** All but mere advice. @param {Summary} runtime */
export function notices({ concerns, problems }) {
  return [
    ...concerns.map(({ status, text }) => el(`p.notice.${status}`, text)),
    ...problems.filter(({ severity }) => severity !== "advice").map(problemNotice),
  ];
}

/** The class that colours a figure on this topic. @param {Summary} runtime @param {Topic} [topic] */
export function tone(runtime, topic) {
  return runtime.concerns.find(({ about }) => about === topic)?.status ?? "";
}
