import { defineConfig } from 'vitest/config';

// The specs replace a table, so they never get the application's own database.
export default defineConfig({ test: { globals: true, env: { DATABASE_URL: process.env.TEST_DATABASE_URL ?? '' } } });
