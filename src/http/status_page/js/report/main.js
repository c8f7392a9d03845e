// Lays out a report: one subject, or a baseline and a new log side by side.

/** @import { Report } from "./model.js" */
import { byId, el } from "../dom.js";
import { phaseColours } from "./charts.js";
import * as tables from "./tables.js";
import { figures, gate, heading, verdict } from "./verdict.js";
import { draw, View } from "./view.js";

/** @type {Report} */
const report = JSON.parse(byId("data").textContent);
const { subject, comparison } = report;

const colours = phaseColours(comparison ? [subject, comparison.baseline] : [subject]);
const views = [
  comparison && new View(comparison.baseline, colours, "baseline"),
  new View(subject, colours, "view"),
].filter((view) => view != null);
const roles = comparison ? ["baseline", "new"] : [];

/** One section of each subject. A row with nothing in it is left out. @param {(view: View, at: number) => ?HTMLElement | undefined} section */
function row(section) {
  const cells = views.map(section);
  if (!cells.some(Boolean)) return null;
  return el(
    "div.row",
    ...cells.map((cell, at) => {
      const box = el("div", cell);
      if (cell && roles[at]) box.dataset.role = roles[at];
      return box;
    }),
  );
}

// Charts with nothing to show for any subject are left out.
const wholes = views.map((view) => view.charts.contents(view.axis.whole));
const chartRows = (wholes[0] ?? []).map((_, chart) => {
  const values = wholes.flatMap((contents) => contents[chart]?.values.flat() ?? []);
  const isKnown = chart === 0 || values.some((value) => value != null);
  return isKnown && row((view) => view.charts.cards[chart]);
});
const charts = el(
  "div.charts",
  row((view) => view.toolbar),
  ...chartRows,
);

const sections = [
  tables.sizing,
  tables.distribution,
  tables.causes,
  tables.longest,
  tables.phases,
  tables.concurrent,
];
document.title = `${subject.name} · tenured`;
document.body.classList.toggle("paired", comparison != null);
byId("report").append(
  el(
    "div.sections",
    row((view, at) => heading(view, roles[at])),
    report.gate && gate(report.gate),
    comparison && tables.changes(comparison),
    row(verdict),
    row(figures),
    views.some((view) => view.subject.runs.length > 0) && charts,
    el(
      "div.details",
      ...sections.map(row),
      row((view) => tables.settings(view, views)),
    ),
    el("footer.muted", `Made by tenured ${report.version}. This file needs no network.`),
  ),
);
draw(views);

addEventListener("hashchange", () => draw(views));
addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.matches("a.stretch")) charts.scrollIntoView();
});
// A canvas keeps its pixels, so it has to be told of a new theme or page size.
for (const query of ["print", "(prefers-color-scheme: dark)"]) {
  matchMedia(query).addEventListener("change", () => views.forEach((view) => view.charts.redraw()));
}
