const swc = {
  jsc: {
    target: 'esnext',
    parser: { syntax: 'typescript', decorators: true },
    transform: { decoratorVersion: '2023-11' },
  },
};

module.exports = {
  roots: ['<rootDir>/spec'],
  testMatch: ['**/*.spec.ts'],
  testPathIgnorePatterns: ['<rootDir>/spec/interop/', '<rootDir>/spec/web/browser/'],
  transform: { '\\.ts$': ['@swc/jest', swc] },
  // Specs run what ships: the beat thread and the inlined Lua exist only in the build.
  moduleNameMapper: {
    '^(?:\\.\\./)+src(/.*)?$': ['<rootDir>/dist$1', '$0'],
    '^pillion(/[\\w-]+)?$': '<rootDir>/dist$1',
  },
  globalSetup: '<rootDir>/spec/support/global-setup.js',
  testEnvironment: '<rootDir>/spec/support/jest-environment.js',
  setupFiles: ['<rootDir>/spec/support/environment.ts'],
  setupFilesAfterEnv: ['<rootDir>/spec/support/cleanup.ts'],
  testTimeout: 60_000,
  // Specs mostly wait on servers, so two files at a time pay off even on two cores.
  maxWorkers: Math.max(2, Math.floor(require('node:os').availableParallelism() / 2)),
};
