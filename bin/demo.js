// `npm run demo`: sets up, then runs examples/demo.
const { afterSetUp } = require('./setup');

void afterSetUp(() => require('../examples/demo/run').runDemo());
