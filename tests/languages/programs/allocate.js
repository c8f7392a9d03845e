// Allocates as a server with a cache does: most objects die young, and the rest get old first.
'use strict';

/** @param {number} rounds Each allocates about 10 MB. */
function allocate(rounds) {
  const cache = new Array(150_000);
  for (let id = 0; id < rounds * 50_000; id++) {
    const request = { id, path: `/items/${id}`, tags: new Array(12).fill(id) };
    cache[id % 2 ? 0 : (id >> 1) % cache.length] = request;
    if (id % 20_000 === 0) cache[1 + (id % 7)] = new Array(50_000).fill(id);
  }
}

module.exports = { allocate };

if (require.main === module) allocate(Number(process.argv[2]));
