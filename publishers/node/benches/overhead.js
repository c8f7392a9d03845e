// What publishing costs Node.js, beside the two ways to watch collections from JavaScript.
//
// It alternates short runs with and without each, and takes the median of the pairs in CPU time,
// so that a busy machine does not move the result.
'use strict';

const fs = require('node:fs');
const { PerformanceObserver } = require('node:perf_hooks');
const { setImmediate: nextTurn } = require('node:timers/promises');
const v8 = require('node:v8');

const TARGET = 0.02;
/** Collections a second at which the target holds. */
const TARGET_RATE = 100;

const area = fs.mkdtempSync('/dev/shm/tenured-bench-');
process.on('exit', () => fs.rmSync(area, { recursive: true }));
process.env.TENURED_AREA_DIR = area;
const tenured = require('../lib/index.js');

/**
 * Each starts to watch, and returns how to take delivery and how to stop.
 * @typedef {() => { drain?: () => unknown, stop?: () => void }} Watcher
 * @type {Record<string, Watcher>}
 */
const WATCHERS = {
  tenured() {
    if (!tenured.start()) throw new Error(tenured.error());
    return { stop: tenured.stop };
  },
  PerformanceObserver() {
    const observer = new PerformanceObserver((list) => list.getEntries());
    observer.observe({ type: 'gc' });
    return { drain: () => observer.takeRecords(), stop: () => observer.disconnect() };
  },
  GCProfiler() {
    const profiler = new v8.GCProfiler();
    profiler.start();
    return { drain: () => profiler.stop() };
  },
};

function emptyScavenges() {
  const collect = /** @type {(options: object) => void} */ (globalThis.gc);
  for (let count = 0; count < 100; count++) collect({ type: 'minor' });
}

const recent = new Array(2000);

function requests() {
  for (let id = 0; id < 300_000; id++) {
    recent[id % recent.length] = { id, path: [id, id + 1], headers: { id, tags: [id] } };
  }
}

/**
 * With the pairs of runs that each takes.
 * @type {[() => void, number][]}
 */
const PROGRAMS = [
  [emptyScavenges, 201],
  [requests, 61],
];

/**
 * Microseconds of CPU time.
 * @param {() => void} work
 * @param {Watcher} watcher
 */
async function timed(work, watcher) {
  const { drain, stop } = watcher();
  // Or a marking cycle would run on through later runs, and slow each of their scavenges.
  globalThis.gc?.();
  await nextTurn();
  const began = process.cpuUsage();
  work();
  await nextTurn();
  drain?.();
  const { user, system } = process.cpuUsage(began);
  stop?.();
  return user + system;
}

/** @param {() => void} work */
function collectionsIn(work) {
  const profiler = new v8.GCProfiler();
  profiler.start();
  work();
  return profiler.stop().statistics.length;
}

/** @param {number[]} values */
function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/**
 * @param {() => void} work
 * @param {Watcher} watcher
 * @param {number} pairCount
 */
async function compare(work, watcher, pairCount) {
  const pairs = [];
  for (let pair = 0; pair < pairCount; pair++) {
    const early = pair % 2 ? await timed(work, watcher) : undefined;
    const off = await timed(work, () => ({}));
    pairs.push({ off, on: early ?? (await timed(work, watcher)) });
  }
  const count = collectionsIn(work);
  return {
    rate: (1e6 * count) / median(pairs.map(({ off }) => off)),
    microseconds: median(pairs.map(({ on, off }) => on - off)) / count,
    share: median(pairs.map(({ on, off }) => on / off - 1)),
  };
}

async function main() {
  tenured.stop();
  console.log(`Node.js ${process.versions.node}`);
  console.log('program         watcher              collections/s  µs/collection  overhead');
  for (const [work, pairCount] of PROGRAMS) {
    for (const [name, watcher] of Object.entries(WATCHERS)) {
      const { rate, microseconds, share } = await compare(work, watcher, pairCount);
      const figures = [rate.toFixed(0), microseconds.toFixed(1)].map((figure) => figure.padStart(14));
      const percent = `${(100 * share).toFixed(2)}%`.padStart(9);
      console.log(work.name.padEnd(15), name.padEnd(19), ...figures, percent);
      if (name === 'tenured' && (microseconds * TARGET_RATE) / 1e6 > TARGET) {
        console.error(`over the target of ${100 * TARGET}% at ${TARGET_RATE} collections a second`);
        process.exitCode = 1;
      }
    }
  }
}

main();
