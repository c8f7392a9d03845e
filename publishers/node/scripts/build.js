// Builds the addon for this machine with Cargo, and puts it where the package looks for it.
'use strict';

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const { ADDON_PATH } = require('../lib/addon.js');

const profile = process.env.TENURED_BUILD_PROFILE ?? 'release';
const report = execFileSync(
  process.env.CARGO ?? 'cargo',
  ['build', '--locked', `--profile=${profile}`, '--message-format=json-render-diagnostics'],
  { cwd: path.dirname(__dirname), encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] },
);
const messages = report.trim().split('\n').map((line) => JSON.parse(line));
const [library] = messages.find(({ target }) => target?.name === 'tenured_node').filenames;

fs.mkdirSync(path.dirname(ADDON_PATH), { recursive: true });
// Writing over a library would crash whoever has it loaded.
fs.rmSync(ADDON_PATH, { force: true });
fs.copyFileSync(library, ADDON_PATH);
