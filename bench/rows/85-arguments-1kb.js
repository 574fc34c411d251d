const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, 1 kB of arguments', { textBytes: 1000 });
