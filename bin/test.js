// `npm test`: sets up, then hands its arguments to jest, which loads ES modules only with the script's flag.
const { afterSetUp } = require('./setup');

void afterSetUp(() => require('jest').run(process.argv.slice(2)));
