const { loadRow } = require('../harness/row-kinds');

// Just under the size from which Pillion compresses.
module.exports = loadRow('Drain, 100 kB of arguments', { jobs: 3000, textBytes: 99_900 }, 3000);
