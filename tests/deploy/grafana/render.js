// Shows each panel of some dashboards as Grafana would, with Grafana's own libraries.
//
//   node render.js PROMETHEUS_URL < {"dashboards": [...]}
//
// The dashboards have their variables filled in. It prints, by each panel's title, the frames that
// the panel would draw. Only `toFrame` is ours: it stands in for Grafana's server.
'use strict';

const fs = require('node:fs');
const { JSDOM } = require('jsdom');

const { window } = new JSDOM('', { url: 'http://localhost' });
Object.assign(globalThis, { window, document: window.document });
globalThis.navigator ??= window.navigator;

const grafana = require('@grafana/data');
const { transformV2 } = require('grafana-prometheus-transformer');
const { lastValueFrom } = require('rxjs');

const RANGE_SECONDS = 120;
const STEP_SECONDS = 2;
const [prometheus] = process.argv.slice(2);

grafana.standardTransformersRegistry.setInit(() =>
  ['merge', 'organize'].map((id) => {
    const transformation = Object.values(grafana.standardTransformers).find((known) => known.id === id);
    return { id, name: id, transformation };
  }),
);
grafana.standardFieldConfigEditorRegistry.setInit(() =>
  ['unit', 'noValue', 'thresholds', 'links'].map((id) => ({
    id,
    path: id,
    name: id,
    process: grafana.identityOverrideProcessor,
    shouldApply: () => true,
  })),
);

async function query(target, now) {
  const [path, times] = target.instant
    ? ['query', { time: now }]
    : ['query_range', { start: now - RANGE_SECONDS, end: now, step: STEP_SECONDS }];
  const body = new URLSearchParams({ query: target.expr, ...times });
  const answer = await (await fetch(`${prometheus}/api/v1/${path}`, { method: 'POST', body })).json();
  if (answer.status !== 'success') {
    throw new Error(`${target.expr}: ${answer.error}`);
  }
  const frames = answer.data.result.map((series) => toFrame(series, target));
  return frames.length > 0 ? frames : [{ refId: target.refId, fields: [], length: 0 }];
}

function toFrame({ metric: labels, value, values = [value], histograms }, target) {
  const field = (name, type, list, more) => ({ name, type, values: list, config: {}, ...more });
  if (histograms) {
    const cells = histograms.flatMap(([time, { buckets = [] }]) =>
      buckets.map(([, lower, upper, count]) => [1000 * time, lower, upper, count].map(Number)),
    );
    const fields = ['xMax', 'yMin', 'yMax', 'count'].map((name, at) =>
      field(name, at === 0 ? 'time' : 'number', cells.map((cell) => cell[at])),
    );
    return { refId: target.refId, meta: { type: 'heatmap-cells' }, fields, length: cells.length };
  }
  const legend = target.legendFormat?.replace(/{{(\w+)}}/g, (_, label) => labels[label] ?? '');
  const fields = [
    field('Time', 'time', values.map(([time]) => 1000 * time)),
    field('Value', 'number', values.map(([, text]) => Number(text)), {
      labels,
      config: { displayNameFromDS: legend },
    }),
  ];
  return { refId: target.refId, fields, length: values.length };
}

async function render(panel, now) {
  const answers = await Promise.all(panel.targets.map((target) => query(target, now)));
  const { data } = transformV2({ data: answers.flat() }, { targets: panel.targets }, {});
  const frames = grafana.applyFieldOverrides({
    data: await lastValueFrom(grafana.transformDataFrame(panel.transformations ?? [], data)),
    fieldConfig: { overrides: [], ...panel.fieldConfig },
    replaceVariables: (text) => text,
    theme: grafana.createTheme(),
  });
  const describe = (frame) => ({
    type: frame.meta?.type,
    fields: frame.fields
      .filter((field) => field.type !== 'time')
      .map((field) => ({
        name: grafana.getFieldDisplayName(field, frame, frames),
        values: field.values,
        shown: field.values.map((value) => grafana.formattedValueToString(field.display(value))),
      })),
  });
  return frames.filter((frame) => frame.length > 0).map(describe);
}

async function main() {
  const now = Date.now() / 1000;
  const { dashboards } = JSON.parse(fs.readFileSync(process.stdin.fd, 'utf8'));
  const rendered = {};
  for (const { uid, panels } of dashboards) {
    for (const panel of panels.filter(({ type }) => type !== 'row')) {
      rendered[`${uid}/${panel.type}/${panel.title}`] = await render(panel, now);
    }
  }
  process.stdout.write(JSON.stringify(rendered));
}

main();
