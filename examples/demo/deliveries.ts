// The application's own data: a table of the messages that its jobs have delivered.
import { database } from './database';

export async function createDeliveries() {
  await database.query(
    'CREATE TABLE IF NOT EXISTS deliveries (message text PRIMARY KEY, at timestamptz DEFAULT now())',
  );
}

/** Safe to repeat, since a job may run again after a crash. */
export async function recordDelivery(message: string) {
  await database.query('INSERT INTO deliveries (message) VALUES ($1) ON CONFLICT DO NOTHING', [message]);
}

export async function listDeliveries() {
  const { rows } = await database.query<{ message: string }>('SELECT message FROM deliveries ORDER BY at');
  return rows.map(({ message }) => message);
}
