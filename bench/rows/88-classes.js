const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, 200 worker classes', { classes: 200 }, 30_000);
