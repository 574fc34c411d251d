import events from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { checkout, eventually, onCleanup } from '../support';
import { useOrganizations } from '../support/organizations';
import { itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { AWKWARD_JSON, AWKWARD_RUBY } from './support';

const { redis, postgres, instance, buffered, queued } = useOrganizations();

const PAGE = fs.readFileSync(path.join(checkout, 'docs/maintenance-ruby.md'), 'utf8');
const RUBY_FILE = /```ruby\n(.*?)```/s.exec(PAGE)[1];

/** The file from the docs, after stand-ins for the two Rails models. They reach Postgres by way of this process. */
async function rubyApplication() {
  const server = http.createServer((request, response) => {
    postgres.client.query('SELECT state FROM organizations WHERE id = $1', [request.url.slice(1)]).then(
      ({ rows }) => response.end(rows[0]?.state === 6 ? 'maintenance' : 'active'),
      () => response.writeHead(500).end(),
    );
  });
  await events.once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => void server.close());
  return `
    require "net/http"
    Organization = Struct.new(:id, :state) do
      def self.uncached = yield
      def self.find_by(id:)
        response = Net::HTTP.new("127.0.0.1", ${(server.address() as AddressInfo).port}, nil).get("/#{id}")
        response.value
        new(id, response.body)
      end
    end
    Current = Struct.new(:organization).new
    class ParentJob
      include Sidekiq::Job
      def perform
        Sidekiq.redis { |redis| redis.rpush("ruby:began", jid) }
        sleep 0.02 until Sidekiq.redis { |redis| redis.get("ruby:go") }
        RecordingJob.perform_async("child")
      end
    end
    ${RUBY_FILE}`;
}

const ranInRuby = async () => (await redis.client.lrange('ruby:ran', 0, -1)).map((line) => JSON.parse(line));

describe.each(SIDEKIQ_VERSIONS)('with Sidekiq %s', (version) => {
  const ruby = new RubySidekiq(version, redis);

  itWithProcess(version, 'a mixed fleet stands still, and Ruby runs its buffered jobs afterwards', async () => {
    const application = await rubyApplication();
    const pillion = instance();
    const [sidekiq] = await Promise.all([ruby.start({ boot: application }), pillion.start()]);
    const parent = await pillion.push({ class: 'ParentJob', args: [], queue: 'default', 'meta.organization_id': 7 });
    await eventually(async () => (await redis.client.llen('ruby:began')) === 1);

    await pillion.maintenance.start(7);
    const details = [];
    const allClear = pillion.maintenance.confirm(7, {
      wait: true,
      onProgress: (processes) => details.push(...processes.map(({ detail }) => detail)),
    });
    await eventually(() => expect(details).toContain(`still runs ParentJob JID-${parent}`));
    await redis.client.set('ruby:go', 1);
    expect((await allClear).clear).toHaveLength(2);

    await buffered(7, 1);
    const jid = await ruby.run(`${application}
      RecordingJob.perform_async("none")
      Current.organization = Organization.new(7)
      RecordingJob.perform_async(*${AWKWARD_RUBY})`);
    await buffered(7, 2);
    await eventually(async () => expect(await ranInRuby()).toMatchObject([{ args: '["none"]' }]));
    expect((await pillion.maintenance.status(7)).ageSeconds).toBeGreaterThan(0);

    await pillion.maintenance.finish(7);
    await eventually(async () => expect(await ranInRuby()).toHaveLength(3));
    expect(await ranInRuby()).toContainEqual({ jid, args: AWKWARD_JSON });

    await postgres.client.query('DROP TABLE organizations');
    await pillion.push({ class: 'RecordingJob', args: [], queue: 'default', 'meta.organization_id': 7 });
    await eventually(async () => (await redis.client.zcard('schedule')) === 1);
    await sidekiq.stop();
    expect(await redis.client.exists('retry', 'pillion:maintenance:ruby')).toBe(0);
  });

  test("Ruby's poller leaves the organization of Pillion's retries as it is", async () => {
    const retry = { class: 'SpecWorker', args: [], queue: 'pillion', retry_count: 0 };
    const entries = [
      { ...retry, jid: 'a', 'meta.organization_id': 7 },
      { ...retry, jid: 'b' },
    ];
    await redis.client.zadd('retry', ...entries.flatMap((entry, at) => [at, JSON.stringify(entry)]));
    await ruby.run(`${await rubyApplication()}\npromote_due_jobs`);

    const ids = (await queued()).map((entry) => JSON.parse(entry)['meta.organization_id']);
    expect(ids).toEqual([7, undefined]);
  });
});

itWithProcess('8', 'a Ruby process without the file is named, and stands in the way until it is ignored', async () => {
  const sidekiq = await new RubySidekiq('8', redis).start();
  const { maintenance } = instance();
  await maintenance.start(7);

  await expect(maintenance.confirm(7, { wait: true })).rejects.toThrow(
    new RegExp(`:${sidekiq.pid}:\\w+ does not enforce: it is Ruby without the maintenance middleware`),
  );
  expect(await maintenance.wait(7, { ignoreUnenforced: true })).toMatchObject({
    ignored: [{ standing: 'unenforced' }],
  });
});
