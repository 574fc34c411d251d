// Runs one example's top level to its end, then exits, even if the example left a server running.
const path = require('node:path');
const { pathToFileURL } = require('node:url');

async function runExample(file) {
  // Loaded before tsx, which would otherwise compile a linked package for each example.
  require('../..');
  (await import('tsx/esm/api')).register();
  (await import('tsx/cjs/api')).register();
  await import(pathToFileURL(path.resolve(file)).href);
  // One more turn of the event loop, in which a stray rejection fails the example.
  setImmediate(() => process.exit());
}

// Holds the process open, so that an example which waits for nothing cannot pass by exiting early.
setTimeout(() => {
  console.error('The top level of the example did not finish within 50 seconds.');
  process.exit(1);
}, 50_000);

void runExample(process.argv[2]);
