const fs = require('node:fs');
const path = require('node:path');

const folder = path.join(__dirname, '..', 'rows');

/** Every row by name. The number that begins a file's name sets its place in the table. */
const rows = new Map(
  fs
    .readdirSync(folder)
    .toSorted()
    .map((file) => [file.replace(/^\d+-|\.js$/g, ''), require(path.join(folder, file))]),
);

module.exports = { rows };
