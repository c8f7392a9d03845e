// The default `application` label. It comes from the names of code, and never from arguments.
'use strict';

const path = require('node:path');

const EVALUATES = /^(-e|-p|-pe|--eval|--print)(=|$)/;

/**
 * The name of the project that the main script belongs to, or else of the script.
 * @returns {string}
 */
function programName() {
  const script = process.argv[1];
  // With no script, that place holds the program's first argument.
  if (!script || !path.isAbsolute(script) || process.execArgv.some((flag) => EVALUATES.test(flag))) {
    return 'node';
  }
  // A tool such as node_modules/.bin/next runs on behalf of the project that installed it.
  const [project = script] = script.split(`${path.sep}node_modules${path.sep}`);
  return packageName(project) ?? path.basename(script).replace(/\.[cm]?[jt]s$/, '');
}

/**
 * The name in the nearest package.json that has one, at or above `place`.
 * @param {string} place
 * @returns {string | undefined}
 */
function packageName(place) {
  try {
    const { name } = require(path.join(place, 'package.json'));
    if (name && typeof name === 'string') return name;
  } catch {
    // Most folders have none.
  }
  const parent = path.dirname(place);
  return parent === place ? undefined : packageName(parent);
}

module.exports = { programName };
