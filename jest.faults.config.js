// The long fault run: `npm run faults`.
module.exports = { ...require('./jest.config'), testMatch: ['<rootDir>/spec/faults/long.run.ts'] };
