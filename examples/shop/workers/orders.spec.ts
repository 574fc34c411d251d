import { readFileSync } from 'node:fs';
import pg from 'pg';
import { close } from 'pillion';
import {
  assertEnqueued,
  assertIdempotent,
  assertNotEnqueued,
  assertPublished,
  drain,
  fake,
  performJob,
} from 'pillion/testing';
import { RenderWorker } from './invoices/render-worker.js';
import { ExpireWorker } from './orders/expire-worker.js';
import { PlaceWorker } from './orders/place-worker.js';
import { PlacedEvent } from './orders/placed-event.js';
import { TaxWorker } from './orders/tax-worker.js';
import { ThankYouWorker } from './setup.js';

// No Redis is needed. The table `orders` at TEST_DATABASE_URL is made afresh for each test.
const database = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const order = async (id: number) => (await database.query('SELECT * FROM orders WHERE id = $1', [id])).rows[0];

beforeEach(async () => {
  fake();
  await database.query(`DROP TABLE IF EXISTS orders; ${readFileSync('schema.sql', 'utf8')}`);
});
afterAll(() => Promise.all([database.end(), close()]));

test('a placed order gets an invoice', async () => {
  await performJob(PlaceWorker, 1);
  assertPublished(PlacedEvent, { order_id: 1, net_cents: 100 });
  assertEnqueued(RenderWorker, { queue: 'cpu_bound' });
  assertNotEnqueued(ThankYouWorker);

  await drain();
  expect(await order(1)).toMatchObject({ state: 'placed', invoice: 'Order 1: 1.00 EUR' });
});

test('Ruby is asked to thank for a large order', async () => {
  await performJob(PlaceWorker, 200);
  assertEnqueued(ThankYouWorker, { queue: 'default' });
});

test('placing is idempotent', () => assertIdempotent(PlaceWorker, { args: [200], state: () => order(200) }));

test('tax reaches the last batch', async () => {
  await performJob(TaxWorker, 20);
  expect(await order(250)).toMatchObject({ tax_cents: 5000 });
});

test('only old carts expire', async () => {
  await database.query("UPDATE orders SET created_at = now() - interval '1 year' WHERE id = 1");
  await performJob(ExpireWorker);
  expect([await order(1), await order(2)]).toMatchObject([{ state: 'expired' }, { state: 'cart' }]);
});
