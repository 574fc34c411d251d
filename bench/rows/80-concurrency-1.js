const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, concurrency 1', { concurrency: 1 });
