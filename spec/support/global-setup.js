const { temporaryFolder } = require('../../bin/setup/janitor');

// A folder in which all of a run's spec files can share slow work. The janitor removes it when jest exits.
module.exports = () => {
  process.env.SPEC_RUN_FOLDER = temporaryFolder('run').path;
};
