import fs from 'node:fs';
import { now } from '../faults/app/ledger';
import { check } from '../faults/checker';
import { historyOf, readLedger } from '../faults/checker/history';
import { eventually, tempFolder, useRedis } from '../support';
import { itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';

const redis = useRedis();
const JOBS = 100;

// It writes the fault suite's ledger. While the file `hold` exists a job does not end, so the kill is sure to meet some.
const ledgerJob = (ledger: string) => `
  class LedgerJob
    include Sidekiq::Job

    def perform
      note(kind: "plain", jid: jid, attempt: 1, startedAt: now)
      sleep 0.01 while File.exist?("${ledger}/hold")
      note(endedAt: now, outcome: "done")
    end

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
    def note(fields) = File.write("${ledger}/runs-#{$$}.jsonl", JSON.generate({id: jid, **fields}) + "\\n", mode: "a")
  end`;

describe.each(SIDEKIQ_VERSIONS)("the fault suite's checker, given plain Sidekiq %s", (version) => {
  const ruby = new RubySidekiq(version, redis);

  itWithProcess(version, 'reports the jobs that kill -9 loses', async () => {
    const ledger = tempFolder({ hold: '' });
    const beganAt = now();
    const jids: string[] = await ruby.run(
      'Sidekiq::Client.push_bulk("class" => "LedgerJob", "args" => [[]] * input)',
      JOBS,
    );
    const enqueues = jids.map((jid) => ({
      kind: 'plain',
      jid,
      outcome: 'acknowledged' as const,
      beganAt,
      endedAt: now(),
    }));

    const killed = await ruby.start({ boot: ledgerJob(ledger) });
    const concurrency: number = await ruby.run('Sidekiq::ProcessSet.new.total_concurrency');
    await eventually(() => readLedger(ledger).runs.length === concurrency);
    await killed.stop('SIGKILL');

    fs.rmSync(`${ledger}/hold`);
    const successor = await ruby.start({ boot: ledgerJob(ledger) });
    await eventually(() => readLedger(ledger).runs.filter(({ outcome }) => outcome).length === JOBS - concurrency);
    await successor.stop();

    const { violations } = check(historyOf({ enqueues, runs: readLedger(ledger).runs }));
    expect(violations).toEqual({ lost: { count: concurrency, examples: expect.any(Array) } });
    expect(await redis.client.exists('queue:default', 'retry', 'schedule', 'dead')).toBe(0);
  });
});
