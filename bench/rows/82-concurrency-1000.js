const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, concurrency 1,000', { concurrency: 1000 });
