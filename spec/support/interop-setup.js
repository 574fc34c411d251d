const { setUpGemSets } = require('../../bin/setup/ruby');
const setUpRun = require('./global-setup');

// On a new machine, installing Ruby and the gems takes longer than a test may.
module.exports = async () => {
  setUpRun();
  await setUpGemSets();
};
