// Runs three workers side by side. Worker N forces N collections. They end in three ways: the
// first returns, the second is terminated, and the third is still running when the process exits.
'use strict';

const { once } = require('node:events');
const { Worker, isMainThread, parentPort, threadId } = require('node:worker_threads');

const { allocate } = require('./allocate.js');

async function main() {
  const options = { resourceLimits: { maxOldGenerationSizeMb: 200 } };
  const workers = [1, 2, 3].map(() => new Worker(__filename, options));
  await Promise.all(workers.map((worker) => once(worker, 'message')));
  workers[0].postMessage('return');
  await Promise.all([once(workers[0], 'exit'), workers[1].terminate()]);
  await once(process.stdin.resume(), 'end');
  process.exit();
}

if (isMainThread) {
  main();
} else {
  allocate(threadId);
  for (let count = 0; count < threadId; count++) globalThis.gc();
  parentPort.once('message', () => {});
  parentPort.postMessage('done');
}
