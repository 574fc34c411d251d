type Cleanup = () => unknown;

const fileCleanups: Cleanup[] = [];
let testCleanups: Cleanup[] | undefined;

/** Runs `cleanup` after the current test or, when called from `beforeAll`, after the file. Last in, first out. */
export function onCleanup(cleanup: Cleanup) {
  (testCleanups ?? fileCleanups).push(cleanup);
}

async function runAll(cleanups: Cleanup[]) {
  const failures: unknown[] = [];
  for (const cleanup of cleanups.toReversed()) {
    try {
      await cleanup();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}

// Jest loads this file before each spec file, so these hooks surround the spec's own.
beforeEach(() => {
  testCleanups = [];
});

afterEach(async () => {
  const cleanups = testCleanups ?? [];
  testCleanups = undefined;
  await runAll(cleanups);
});

// For jest-environment.js.
Object.assign(globalThis, { cleanUpSpecFile: () => runAll(fileCleanups) });
