import { eventually, useRedis } from '../support';
import { itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { entriesOf, openPillion, startCli } from './support';

const redis = useRedis();

describe.each(SIDEKIQ_VERSIONS)('beside Sidekiq %s', (version) => {
  const ruby = new RubySidekiq(version, redis);
  const push = (name, fields = {}) =>
    openPillion(redis).push({ class: name, args: ['no'], queue: 'pillion', ...fields });

  it("obeys the Web UI's Quiet and Stop buttons", async () => {
    const cli = await startCli(redis).ready();
    const identity = await eventually(async () => (await redis.client.srandmember('processes')) ?? false);

    expect(await ruby.press('/busy', 'quiet', identity as string)).toBe(302);
    await eventually(async () => (await redis.client.hget(identity as string, 'quiet')) === 'true');
    const jid = await push('QuickWorker');
    expect(await ruby.run('Sidekiq::ProcessSet.new.map(&:stopping?)')).toEqual([true]);

    expect(await ruby.press('/busy', 'stop', identity as string)).toBe(302);
    expect(await cli.exited).toEqual({ code: 0, signal: null });
    const left = await ruby.run('[Sidekiq::ProcessSet.new.size, Sidekiq::Queue.new("pillion").map(&:jid)]');
    expect(left).toEqual([0, [jid]]);
  });

  itWithProcess(version, 'refuses a queue that a live Ruby process serves, unless told to share it', async () => {
    const sidekiq = await ruby.start({ queues: ['default', 'mailers'] });

    const refused = startCli(redis, '-q', 'pillion', '-q', 'mailers');
    expect((await refused.exited).code).toBe(1);
    expect(refused.output).toMatch(/mailers[^]*--share-queue/);
    expect(refused.output).toContain(`:${sidekiq.pid}:`);

    await startCli(redis, '-q', 'mailers', '--share-queue').ready();
    await sidekiq.stop();
    await startCli(redis, '-q', 'mailers').ready();
  });

  itWithProcess(version, 'warns when a Ruby process takes up one of its queues later', async () => {
    const cli = await startCli(redis, '-q', 'mailers').ready();
    const sidekiq = await ruby.start({ queues: ['mailers'] });

    const warning = await cli.waitForLog(`:${sidekiq.pid}:`);
    expect(warning).toMatchObject({ severity: 'WARN', message: expect.stringContaining('mailers') });
    expect(cli.running).toBe(true);
  });

  itWithProcess(version, 'leaves the trimming of `dead` to Ruby for as long as Ruby is alive', async () => {
    const sidekiq = await ruby.start();
    await ruby.run('FailingJob.set(retry: 0).perform_async("long ago")');
    const [ancient] = await entriesOf(redis, 'dead');
    await redis.client.zadd('dead', 1, ancient);
    await startCli(redis).ready();

    await push('BrokenWorker', { retry: 0 });
    expect(await entriesOf(redis, 'dead', 2)).toContain(ancient);

    await sidekiq.stop();
    expect(await entriesOf(redis, 'dead', 1)).toEqual([expect.stringContaining('BrokenWorker')]);
  });
});
