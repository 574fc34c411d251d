// The specs that run against real Ruby Sidekiq: `npm run test:interop`.
module.exports = {
  ...require('./jest.config'),
  roots: ['<rootDir>/spec/interop'],
  testPathIgnorePatterns: [],
  globalSetup: '<rootDir>/spec/support/interop-setup.js',
};
