import { keysetBatches, type KeysetOptions } from 'pillion';
import { usePostgres } from '../support';

const postgres = usePostgres();

async function batches(options: Partial<KeysetOptions>) {
  const all: [any[], any][] = [];
  for await (const batch of keysetBatches(postgres.client, { table: 'items', after: undefined, ...options }))
    all.push(batch);
  return all;
}

beforeEach(() =>
  postgres.client.query(`
    CREATE TABLE items (id bigint PRIMARY KEY, even boolean NOT NULL, at timestamptz NOT NULL, rank integer);
    INSERT INTO items
    SELECT n, n % 2 = 0, timestamptz '2030-01-01' - n / 2 * interval '1 microsecond', NULLIF(n, 3)
    FROM generate_series(12, 1, -1) AS n`),
);

const ids = (all) => all.map(([rows]) => rows.map(({ id }) => Number(id)).join());

test("gives batches in the key's order, each with the cursor that continues after it", async () => {
  const all = await batches({ batchSize: 6, columns: ['id'] });
  expect(ids(all)).toEqual(['1,2,3,4,5,6', '7,8,9,10,11,12']);
  expect([all[0][0][0], all[0][1]]).toEqual([{ id: '1' }, '6']);
  expect(ids(await batches({ after: '6', batchSize: 5 }))).toEqual(['7,8,9,10,11', '12']);
  expect(await batches({ after: '12' })).toEqual([]);
});

test('keeps 64-bit ids and microseconds, also in a key of several columns', async () => {
  await postgres.client.query('UPDATE items SET id = id + 9223372036854775000');
  const seen: string[] = [];
  let after;
  for (let batch; ([batch] = await batches({ key: ['at', 'id'], batchSize: 1, after })), batch; after = batch[1]) {
    seen.push(batch[0][0].id.slice(-2));
  }
  expect(seen.join()).toBe('12,10,11,08,09,06,07,04,05,02,03,01');
});

test('applies a condition with values as a whole, and misses nothing when the job changes what it selects', async () => {
  const options = {
    table: 'items',
    after: undefined,
    where: 'even = $1 OR id = $2 -- odd',
    values: [false, 2],
    batchSize: 2,
  };
  const seen: string[] = [];
  for await (const [rows] of keysetBatches<{ id: string }>(postgres.client, options)) {
    seen.push(...rows.map(({ id }) => id));
    await postgres.client.query('UPDATE items SET even = true WHERE id > 3 AND id = ANY($1)', [seen]);
  }
  expect(seen.join()).toBe('1,2,3,5,7,9,11');
});

test('takes names as names', async () => {
  await postgres.client.query(`
    CREATE SCHEMA "My Schema";
    CREATE TABLE "My Schema"."a""; --" ("order" text PRIMARY KEY);
    INSERT INTO "My Schema"."a""; --" VALUES ('it''s'), ('a,"b"')`);
  expect(await batches({ table: 'My Schema.a"; --', key: 'order', batchSize: 1 })).toEqual([
    [[{ order: 'a,"b"' }], 'a,"b"'],
    [[{ order: "it's" }], "it's"],
  ]);
});

test('a nullable key will do where it is not null', async () => {
  expect(ids(await batches({ key: 'rank', where: 'id > $1', values: [9] }))).toEqual(['10,11,12']);
});

test.each([
  [{ key: 'even', batchSize: 4 }, 'the key (even) of items is not unique'],
  [{ key: 'rank' }, 'the key (rank) of items is null in some rows'],
  [{ key: ['at', 'id'], after: '3' }, 'does not fit the cursor'],
  [{ key: [] }, 'key must be'],
  [{ batchSize: 0 }, 'batchSize must be a whole number of 1 or more, not 0'],
  [{ table: 'absent' }, 'relation "absent" does not exist'],
])('refuses %j rather than skip rows', async (options, message) => {
  await expect(batches(options)).rejects.toThrow(message);
});

test('refuses to go without the cursor, which would restart every run', async () => {
  await expect(keysetBatches(postgres.client, { table: 'items' } as never).next()).rejects.toThrow('after is missing');
});
