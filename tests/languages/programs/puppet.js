// Evaluates each line of its input, and answers in JSON. Its event loop never gets a turn.
'use strict';

const fs = require('node:fs');

Object.assign(globalThis, require('./allocate.js'), {
  tenured: require('tenured'),
  v8: require('node:v8'),
  require,
});

const line = Buffer.alloc(4096);
for (let length; (length = fs.readSync(0, line)) > 0; ) {
  fs.writeSync(1, `${JSON.stringify(eval(line.toString('utf8', 0, length)) ?? null)}\n`);
}
