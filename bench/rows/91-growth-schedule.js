const { growthRow } = require('../harness/row-kinds');

module.exports = growthRow('the due jobs', { scenario: 'promote', jobs: 500_000, concurrency: 30 });
