// Works out the size at which the old generation runs out of memory.
//
// V8 tells only the limit of the whole heap, which also counts a young generation of up to 192 MiB.
// Headroom measured against that would still look ample when a small heap is about to die.
'use strict';

const os = require('node:os');
const { isMainThread, resourceLimits } = require('node:worker_threads');

const MIB = 2 ** 20;

/**
 * The options that this process was started with, in the order that Node applies them.
 * @returns {string}
 */
function processOptions() {
  return [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
}

/**
 * In bytes, or `undefined` where it cannot be told.
 * @param {string} options The process's, which bind its workers too.
 * @param {(memory: number) => number} defaultLimit
 * @returns {number | undefined}
 */
function oldGenerationLimit(options, defaultLimit) {
  const memory = Math.min(os.totalmem(), process.constrainedMemory() || Infinity);
  const percentage = lastValue(options, 'max-old-space-size-percentage');
  if (percentage) return Math.floor((Math.floor(memory / MIB) * percentage) / 100) * MIB;
  const mebibytes = lastValue(options, 'max-old-space-size');
  if (mebibytes) return mebibytes * MIB;
  // V8 splits this one between the generations, by a rule that changes with its version.
  if (lastValue(options, 'max-heap-size')) return undefined;
  if (isMainThread) return defaultLimit(memory);
  return resourceLimits?.maxOldGenerationSizeMb && resourceLimits.maxOldGenerationSizeMb * MIB;
}

/**
 * 0 for an option that was not given, which is also what 0 means to V8.
 * @param {string} options
 * @param {string} name
 * @returns {number}
 */
function lastValue(options, name) {
  const plain = options.replaceAll('_', '-').replaceAll('"', '');
  const matches = plain.matchAll(new RegExp(`(?:^| )--?${name}[= ]([\\d.]+)`, 'g'));
  return Number([...matches].at(-1)?.[1] ?? 0);
}

module.exports = { oldGenerationLimit, processOptions };
