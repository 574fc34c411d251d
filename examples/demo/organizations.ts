// The application's tenants, and the options that tell Pillion of them.
import { configure } from 'pillion';
import { database } from './database';

configure({ database: { url: process.env.DATABASE_URL }, organizations: true });

export const ACME = 1;
export const GLOBEX = 2;

/** State 4 is active. `pillion org setup` creates such a table too. */
export async function createOrganizations() {
  await database.query(`
    CREATE TABLE IF NOT EXISTS organizations (id bigint PRIMARY KEY, name text, state smallint NOT NULL DEFAULT 4);
    INSERT INTO organizations (id, name) VALUES (${ACME}, 'Acme'), (${GLOBEX}, 'Globex') ON CONFLICT DO NOTHING`);
}
