const { TestEnvironment } = require('jest-environment-node');
const { restrictConnections } = require('./restrict-connections');

// A spec that forgets to name its server would otherwise reach the developer's own Redis, Sentinel or PostgreSQL.
restrictConnections(
  ({ port }) => ![6379, 26379, 5432].includes(port),
  'Specs use only servers that they started: pass the URL from useRedis() or usePostgres().',
);

// Jest runs `afterAll` hooks in the order of their definition, so a hook of ours would remove a file's servers before
// the file's own hooks have finished with them.
module.exports = class extends TestEnvironment {
  async handleTestEvent({ name }) {
    if (name === 'run_finish') await this.global.cleanUpSpecFile();
  }
};
