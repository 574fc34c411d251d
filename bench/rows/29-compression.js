const { PLAIN_DRAIN } = require('../harness/entries');

module.exports = {
  title: 'Drain, 200 kB of compressed arguments',
  entries: { pillion: { ...PLAIN_DRAIN, jobs: 2000, textBytes: 200_000 } },
  targets: [],
};
