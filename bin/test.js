// `npm test`: sets up, then hands its arguments to jest.
const { afterSetUp } = require('./setup');

void afterSetUp(() => require('jest').run(process.argv.slice(2)));
