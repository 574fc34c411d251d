// What the processes of a trial did, as lines of JSON in a file for each. A line that was written survives kill -9.
const fs = require('node:fs');
const path = require('node:path');

/** Milliseconds on the machine's monotonic clock, which every process shares and no skew moves. */
function now() {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}

/** Gives a function that appends records to this process's file. */
function openLedger(name) {
  const file = fs.openSync(path.join(process.env.LEDGER, `${name}-${process.pid}.jsonl`), 'a');
  return (records) => fs.writeSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
}

module.exports = { now, openLedger };
