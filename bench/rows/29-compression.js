const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow(
  'Drain, 200 kB of arguments, which Pillion compresses',
  { jobs: 1000, textBytes: 200_000 },
  1000,
);
