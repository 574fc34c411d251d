import type { Pool } from 'pg';
import { startPostgresServer } from '../../bin/setup/postgres';
import { onCleanup } from './cleanup';

type Settings = Record<string, string | number>;

function connect(url: string): Pool {
  // Loaded here, since most specs never need it.
  const pg = require('pg') as typeof import('pg');
  const pool = new pg.Pool({ connectionString: url });
  // Specs stop servers on purpose. A query that fails still rejects.
  pool.on('error', () => {});
  onCleanup(() => pool.end());
  return pool;
}

/** A private PostgreSQL, removed after the test. With `replicaOf`, it is a streaming replica of that server. */
export async function startPostgres(options?: { settings?: Settings; replicaOf?: { url: string } }) {
  const server = await startPostgresServer(options);
  onCleanup(() => server.remove());
  return Object.assign(server, { client: connect(server.url) });
}

/** A fresh database for each test, on one server for the spec file. Read its properties in tests and `beforeEach`. */
export function usePostgres() {
  const database = {} as { url: string; port: number; client: Pool };
  let server: Awaited<ReturnType<typeof startPostgres>>;
  let count = 0;
  beforeAll(async () => {
    server = await startPostgres();
  });
  beforeEach(async () => {
    const name = `spec_${++count}`;
    await server.client.query(`CREATE DATABASE ${name}`);
    const url = new URL(`/${name}`, server.url).href;
    Object.assign(database, { url, port: server.port, client: connect(url) });
  });
  return database;
}
