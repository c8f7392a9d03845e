// Evaluates each line of its input, and answers in JSON. Its event loop never gets a turn.
'use strict';

const fs = require('node:fs');

Object.assign(globalThis, require('./allocate.js'), {
  tenured: require('tenured'),
  v8: require('node:v8'),
  require,
});

const chunk = Buffer.alloc(4096);
for (let length, line = ''; (length = fs.readSync(0, chunk)) > 0; ) {
  line += chunk.toString('utf8', 0, length);
  if (line.endsWith('\n')) {
    fs.writeSync(1, `${JSON.stringify(eval(line) ?? null)}\n`);
    line = '';
  }
}
