// What is wrong with a runtime or the host, in words.

/** @import { CrashLoop, Exit, Finding, Problem, Summary, Topic } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { el, having, keyed } from "./dom.js";
import * as format from "./format.js";
import { linkTo } from "./place.js";
import { instructions, prose } from "./prose.js";

/** @param {string} tone @param {string} label @param {Child[]} what @param {Child} [remedy] */
function notice(tone, label, what, remedy) {
  return keyed(
    label,
    el(`p.notice.${tone}`, el("span", el("code.label", label), " ", ...what), remedy),
  );
}

/** @param {string} title @param {string} text */
function remedy(title, text) {
  return text !== "" && el("span.fix", el("b", `${title} `), ...instructions(text));
}

/** @param {Finding} finding */
export function findingNotice({ rule, severity, text, advice }) {
  return notice(severity, rule, prose(text), remedy("Advice", advice));
}

/** @param {Problem} problem */
export function problemNotice({ severity, reason, detail, fix }) {
  return notice(severity, reason, prose(detail), remedy("Fix", fix));
}

/** It is an application's, which may have no process running. @param {CrashLoop} loop */
export function crashLoopNotice({ application, finding: { rule, severity, text, advice } }) {
  const link = having(el("a", ...name(application)), { href: linkTo({ filter: application }) });
  return keyed(
    `${rule} ${application}`,
    notice(severity, rule, [link, ": ", ...prose(text)], remedy("Advice", advice)),
  );
}

/** @param {Exit} exit */
export function exitNotice({ text, abnormal, time_seconds }) {
  return notice(abnormal ? "critical" : "exited", `ended ${format.clock(time_seconds)}`, [text]);
}

/** What the table says below a runtime's row. Advice waits in its own view. @param {Summary} runtime */
export function headlines({ exit, diagnosis, problems }) {
  // A crash loop stands above the table, once for all of its processes.
  const findings = diagnosis.filter(
    (found) => found.severity !== "info" && found.rule !== "crash_loop",
  );
  return [
    ...(exit?.abnormal ? [exitNotice(exit)] : []),
    ...findings.map(({ rule, severity, text }) => notice(severity, rule, prose(text))),
    ...problems.filter(({ severity }) => severity !== "advice").map(problemNotice),
  ];
}

/** The class that colours a runtime. @param {Summary} runtime */
export function standing({ status, exit }) {
  return exit?.abnormal ? "critical" : status;
}

/** The class that colours a figure on this topic. @param {Summary} runtime @param {Topic} [topic] */
export function tone(runtime, topic) {
  return runtime.concerns.find(({ about }) => about === topic)?.status ?? "";
}

/** A long class name breaks after its dots. @param {string} application @returns {Child[]} */
export function name(application) {
  return application.split(/(?<=\.)/).flatMap((part, at) => [at > 0 && el("wbr"), part]);
}
