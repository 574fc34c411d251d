const { queueNames } = require('../harness/entries');
const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, 200 queues', { queues: queueNames(200) }, 20_000);
