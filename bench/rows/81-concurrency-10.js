const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, concurrency 10', { concurrency: 10 });
