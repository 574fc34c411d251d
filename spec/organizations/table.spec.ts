import * as fc from 'fast-check';
import { Current, type OrganizationOptions, Pillion, withContext } from 'pillion';
import { SPELLINGS } from '../../src/organizations/ids';
import type { OrganizationSource } from '../../src/organizations/source';
import { eventually } from '../support';
import { defineWorker } from '../support/instance';
import { useOrganizations } from '../support/organizations';

const { redis, postgres, instance, project, buffered } = useOrganizations();

const UUID = '0b9f6c1e-8d3a-4f6b-9c2d-5e7a1b3c4d5f';
const states = { active: 'live', maintenanceInitialization: 'draining', maintenance: "it's frozen" };

test.each<[string, OrganizationOptions, string, string]>([
  [
    `CREATE SCHEMA app; CREATE TYPE phase AS ENUM ('live', 'draining', 'it''s frozen');
     CREATE TABLE app."Ten""ants" ("Key" uuid, "select" phase); INSERT INTO app."Ten""ants" VALUES ('${UUID}', 'live')`,
    { table: 'app.Ten"ants', idColumn: 'Key', stateColumn: 'select', idType: 'uuid', states },
    UUID.toUpperCase(),
    UUID,
  ],
  [
    `CREATE TABLE accounts (id varchar(40), state text); INSERT INTO accounts VALUES ('a:"{b},''', 'live')`,
    { table: 'accounts', idType: 'text', states },
    `a:"{b},'`,
    `a:"{b},'`,
  ],
  ['CREATE VIEW tenants AS SELECT id, state FROM organizations', { table: 'tenants' }, '7', '7'],
])('an existing schema works: %#', async (schema, organizations, id, key) => {
  await postgres.client.query(schema);
  const pillion = instance({ organizations });
  await pillion.start();
  await pillion.maintenance.start(id);
  await pillion.maintenance.confirm(id, { wait: true });
  await pillion.enqueue(id, 'held');
  await buffered(key, 1);

  await pillion.maintenance.finish(id);
  await eventually(() => expect(pillion.ran).toEqual(['held']));
});

test.each(['bigint', 'uuid', 'text'] as const)(
  'an id that passes as %s is spelled as Postgres spells it',
  async (type) => {
    const anyId = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.stringMatching(/^ ?[+-]?0{0,2}\d{1,20} ?$/),
      fc.uuid().chain((id) => fc.constantFrom(id, id.toUpperCase(), id.replaceAll('-', ''), id.slice(1))),
    );
    const ids = (await fc.sample(anyId, { numRuns: 1000, seed: 4 })).filter((id) => SPELLINGS[type](id) !== undefined);
    const { rows } = await postgres.client.query(`SELECT unnest($1::${type}[])::text AS id`, [ids]);
    expect(ids.length).toBeGreaterThan(100);
    expect(ids.map(SPELLINGS[type])).toEqual(rows.map(({ id }) => id));
  },
);

test.each([
  [{ table: 'missing' }, 'Create it with "pillion org setup"'],
  [{ stateColumn: 'missing' }, 'Check organizations.idColumn and organizations.stateColumn'],
  [{ idType: 'text' as const }, 'Check organizations.idType'],
  [{ states }, 'Check organizations.states'],
])('options that do not fit the table are named: %j', async (organizations, remedy) => {
  await expect(instance({ organizations }).maintenance.start(7)).rejects.toThrow(remedy);
});

test.each([
  ['id uuid, state int', UUID, 6, 'Check organizations.idType'],
  ['id bigint, state text', 7, 'maintenance', 'organizations.states'],
])(
  'the default options on a table of (%s) let no job of an organization through',
  async (columns, id, state, remedy) => {
    await postgres.client.query(`CREATE TABLE tenants (${columns}); INSERT INTO tenants VALUES ('${id}', '${state}')`);
    const pillion = instance({ organizations: { table: 'tenants' } });
    await pillion.enqueue(id, 'held');
    await pillion.start();
    await eventually(async () => pillion.ran.length + (await redis.client.zcard('schedule')) > 0);
    expect(pillion.ran).toEqual([]);
    await eventually(() => expect(pillion.errors[0]?.message).toContain(remedy));
  },
);

test.each([
  [{ idType: 'int' }, "organizations.idType must be one of 'bigint', 'uuid', 'text', not 'int'"],
  [{ states: { active: 4, maintenanceInitialization: 6, maintenance: '6' } }, 'with different values'],
  [{ states: { active: 4 } }, 'organizations.states.maintenanceInitialization is missing'],
  [{ resumeRate: 0 }, 'organizations.resumeRate must be a positive number of jobs a second'],
  [{ enforced: false }, "Use 'organizations.enforce'"],
])('a wrong option is refused: %j', (organizations, message) => {
  expect(() => new Pillion({ organizations: organizations as never })).toThrow(message);
});

test('a server with organizations and no database does not start', async () => {
  await expect(instance({ database: undefined }).start()).rejects.toThrow('The option database is not set');
});

test('pillion org setup creates the table and its index, or prints the SQL', async () => {
  const cli = project('', { organizations: { table: 'tenants', idType: 'uuid' } });
  const printed = cli('org', 'setup', '--print', '--trigger');
  await printed.exited;
  const created = cli('org', 'setup');
  await created.exited;
  expect(created.output).toBe('Created the table tenants and its index.\n');

  const indexes = await postgres.client.query(`SELECT indexname FROM pg_indexes WHERE tablename = 'tenants'`);
  expect(indexes.rows).toContainEqual({ indexname: 'index_tenants_on_state' });
  await postgres.client.query(printed.stdout + printed.stdout);
  const { rows } = await postgres.client.query('INSERT INTO tenants DEFAULT VALUES RETURNING state');
  expect(rows).toEqual([{ state: 4 }]);
});

test('another source can stand in for Postgres', async () => {
  const pillion = instance({ database: undefined, organizations: undefined });
  const source: Partial<OrganizationSource> = {
    keyOf: (id) => id,
    idsInMaintenance: async () => ['7'],
    statesOf: async (ids) => new Map(ids.map((id) => [id, 'maintenance'])),
  };
  pillion.organizations.replaceSource(source as OrganizationSource);
  await pillion.enqueue(7, 'held');
  await pillion.start();
  expect(await buffered(7, 1)).toHaveLength(1);
});

describe('Current.organization()', () => {
  async function runJob(id: number | undefined, perform: () => unknown, options = {}) {
    const results = [];
    const Worker = defineWorker(async () => results.push(await Promise.resolve(perform()).catch(String)));
    const pillion = instance({ workers: [Worker], ...options });
    const queries = jest.spyOn(pillion.database.primary.pool, 'query');
    await pillion.enqueue(id, 'job', Worker);
    await pillion.start();
    await eventually(() => results.length > 0);
    await pillion.close();
    return { result: results[0], queries: queries.mock.calls.length };
  }

  test('loads the row once per job', async () => {
    const twice = () => Promise.all([Current.organization(), Current.organization()]);
    const acme = { id: '7', state: 4, name: 'Acme' };
    expect(await runJob(7, twice)).toEqual({ result: [acme, acme], queries: 1 });
  });

  test('loads nothing until it is asked', async () => {
    expect(await runJob(7, () => Current.organizationId)).toEqual({ result: 7, queries: 0 });
  });

  test('follows withContext', async () => {
    const other = () =>
      Current.organization().then(() => withContext({ organizationId: 8 }, () => Current.organization()));
    expect((await runJob(7, other)).result).toMatchObject({ name: 'Globex' });
  });

  test.each([undefined, 404])('is null for the organization %s', async (id) => {
    expect((await runJob(id, () => Current.organization())).result).toBeNull();
  });

  test('says what it needs', async () => {
    const { result } = await runJob(7, () => Current.organization(), { organizations: false });
    expect(result).toContain('organizations: true');
  });
});
