import fs from 'node:fs';
import path from 'node:path';
import { setUpSidekiq } from '../../bin/setup/ruby';
import { eventually, onCleanup, run, startProcess, usePostgres, useRedis } from '../support';
import { INSTALL_TIMEOUT, installExample } from '../support/installed';
import { isRedis6 } from '../support/ruby';

jest.setTimeout(180_000);

const redis = useRedis();
const postgres = usePostgres();
let cwd: string;
let gems: Awaited<ReturnType<typeof setUpSidekiq>>;

beforeAll(async () => {
  [cwd, gems] = await Promise.all([installExample('shop'), setUpSidekiq(isRedis6 ? '7.3' : '8')]);
}, INSTALL_TIMEOUT);

const cli = () => path.join(cwd, 'node_modules/.bin/pillion');
const servers = () => ({ REDIS_URL: redis.url, DATABASE_URL: postgres.url });
const databases = () => ({ DATABASE_URL: postgres.url, TEST_DATABASE_URL: postgres.url });
const npmRun = (script: string) => run('npm', { args: ['run', script], cwd, env: databases() });
const pillion = (...args: string[]) => run(cli(), { args, cwd, env: databases() });
const rowsOf = async (sql: string) => (await postgres.client.query(sql)).rows;

const withRuby = (...args: string[]) => ({ args, cwd, env: { ...gems.env, ...servers() } });
const inRuby = (code: string) => run(gems.ruby, withRuby('-r', './ruby/app.rb', '-e', code));

function startCluster() {
  return startProcess(cli(), { args: ['cluster', '--verbose'], cwd, env: servers() });
}

describe('running', () => {
  beforeEach(() => postgres.client.query(fs.readFileSync(path.join(cwd, 'schema.sql'), 'utf8')));

  test('an order goes from Ruby through two processes of the cluster, and back to Ruby', async () => {
    const cluster = startCluster();
    const sidekiq = startProcess(gems.ruby, withRuby(gems.sidekiq, '-r', './ruby/app.rb'));
    await inRuby('Orders::PlaceWorker.perform_async(200)');

    const placed = await cluster.waitForLog({ class: 'Orders::PlaceWorker', job_status: 'done' });
    const rendered = await cluster.waitForLog({ class: 'Invoices::RenderWorker', job_status: 'done' });
    expect(placed).toMatchObject({ queue: 'urgent', args: ['200'] });
    expect(rendered).toMatchObject({ queue: 'cpu_bound', correlation_id: placed.correlation_id });
    expect(rendered.pid).not.toBe(placed.pid);
    expect(await rowsOf('SELECT state, invoice FROM orders WHERE id = 200')).toEqual([
      { state: 'placed', invoice: 'Order 200: 200.00 EUR' },
    ]);
    await eventually(() => expect(sidekiq.output).toContain('Thank you for order 200'));
    expect(await cluster.stop()).toEqual({ code: 0, signal: null });
  });

  test('a long job continues from its cursor in the next cluster', async () => {
    // Holds the job in its second batch of three.
    const blocker = await postgres.client.connect();
    onCleanup(() => blocker.release(true));
    await blocker.query('BEGIN; SELECT FROM orders WHERE id = 150 FOR UPDATE');
    const first = startCluster();
    await inRuby('Orders::TaxWorker.perform_async(20)');
    const { pid } = await first.waitForLog({ class: 'Orders::TaxWorker', job_status: 'start' });
    const waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    await eventually(async () => expect(await rowsOf(waiting)).toHaveLength(1));

    first.signal('SIGTERM');
    await first.waitForLog((line) => line.pid === pid && line.message.startsWith('Quiet'));
    await blocker.query('ROLLBACK');
    await first.exited;
    const taxed = 'SELECT id, xmin FROM orders WHERE tax_cents IS NOT NULL ORDER BY id';
    const before = await rowsOf(taxed);
    expect(before).toHaveLength(200);

    const second = startCluster();
    await second.waitForLog({ class: 'Orders::TaxWorker', job_status: 'done' });
    const after = await rowsOf(taxed);
    expect(after).toHaveLength(250);
    expect(after.slice(0, 200)).toEqual(before);
    await second.stop();
  });
});

describe('developing', () => {
  test('its checks pass, and Ruby names the routed queues', async () => {
    expect(await npmRun('check')).toContain('Findings: 0');
    expect(JSON.parse(await pillion('routes', '--json'))).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ worker: 'Orders::PlaceWorker', queue: 'urgent' }),
        expect.objectContaining({ worker: 'Orders::TaxWorker', queue: 'pillion' }),
      ]),
    );
  });

  test('a generated worker makes the queue files stale, and then passes the checks and specs with the rest', async () => {
    await pillion('generate', 'worker', 'Orders::Refund');
    await expect(pillion('queues', 'generate', '--check')).rejects.toThrow('all_queues.yml');
    await pillion('queues', 'generate');
    expect(await npmRun('check')).toContain('Workers: 5. Findings: 0');
    expect(await npmRun('test')).toMatch(/Test Files.*2 passed/);
  });
});
