// `npm run bench`: sets up, then hands its arguments to the benchmark.
const { afterSetUp } = require('./setup');

void afterSetUp(() => require('../bench').program.parseAsync());
