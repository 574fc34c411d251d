// The specs that drive the dashboard in Chromium: `npm run test:browser`.
module.exports = {
  ...require('./jest.config'),
  roots: ['<rootDir>/spec/web/browser'],
  testPathIgnorePatterns: [],
};
