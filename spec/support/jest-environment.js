const { TestEnvironment } = require('jest-environment-node');

// Jest runs `afterAll` hooks in the order of their definition, so a hook of ours would remove a file's servers before
// the file's own hooks have finished with them.
module.exports = class extends TestEnvironment {
  async handleTestEvent({ name }) {
    if (name === 'run_finish') await this.global.cleanUpSpecFile();
  }
};
