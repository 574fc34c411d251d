import { check } from './checker';
import { type History, historyOf } from './checker/history';

const [LEASE, NEXT_LEASE, PEERS_LEASE] = ['host:1:a:a', 'host:1:a:b', 'host:2:a:a'];
const processes = [1, 2].map((pid) => ({
  pid,
  host: `host${pid}`,
  spawnedAt: 0,
  ending: { signal: 'SIGTERM', at: 1e6 },
}));

const enqueue = (fields = {}) => ({
  kind: 'plain',
  jid: 'a',
  outcome: 'acknowledged',
  beganAt: 0,
  endedAt: 1,
  ...fields,
});
const run = (startedAt: number, endedAt: number, fields = {}) => ({
  kind: 'plain',
  jid: 'a',
  attempt: 1,
  pid: 1,
  lease: LEASE,
  outcome: 'done',
  wasAborted: false,
  slotAt: startedAt,
  startedAt,
  endedAt,
  ...fields,
});
const peersRun = (from: number, to: number, fields = {}) => run(from, to, { pid: 2, lease: PEERS_LEASE, ...fields });
const fault = (name: string, part: string) => ({ name, part, host: 'host1', from: 5, to: 60, tookEffect: true });
const failover = (fields = {}) => ({ replicatedUntil: 0, lostAt: 5, promotedAt: 6, claims: new Set(), ...fields });

/** The first process loses its lease between 50 and 51, with these jobs claimed. */
const presumedDead = (...jids: string[]) => ({
  faults: [fault('half-open connections', 'network')],
  leases: new Map([
    [LEASE, { aliveAt: 50, goneBy: 51, wasDoubted: true, claims: new Set(jids.map((jid) => `${LEASE} ${jid}`)) }],
  ]),
});

/** The first process gets TERM at 30, and gives up its lease between 50 and 51. It had these jobs claimed meanwhile. */
const stopped = (...jids: string[]) => ({
  processes: [{ ...processes[0], ending: { signal: 'SIGTERM', at: 30 }, exitedAt: 65, exitCode: 0 }, processes[1]],
  faults: [fault('dropped connections', 'network')],
  leases: new Map([[LEASE, { ...presumedDead(...jids).leases.get(LEASE), wasDoubted: false }]]),
});
const unfinished = { kind: 'slow', endedAt: undefined, outcome: undefined };

const twice = { runs: [run(10, 20), peersRun(70, 80)] };
const limited = (at: number) => ({
  runs: [run(10, 90, { kind: 'limited' }), ...['b', 'c'].map((jid) => peersRun(at, 90, { kind: 'limited', jid }))],
});
const rateLimited = (gapMs: number) => ({
  runs: Array.from({ length: 11 }, (_, n) => run(n * gapMs, n * gapMs, { kind: 'rate_limited', jid: `${n}` })),
});
const maintenance = (startedAt: number) => ({
  runs: [run(startedAt, 90, { organization: '7' })],
  maintenances: [{ organization: '7', from: 60, to: 100 }],
});
const duplicate = (startedAt: number) => ({
  enqueues: [enqueue({ key: 'k', jid: null, outcome: 'duplicate', beganAt: 15, endedAt: 16 })],
  runs: [run(startedAt, 30, { key: 'k' })],
});
const tick = (jid: string, firedAt: number) => run(10, 10, { kind: 'cron', key: 'steady', jid, firedAt });
const items = (count: number) => ({
  enqueues: [enqueue({ kind: 'iterable' })],
  runs: Array.from({ length: count }, (_, n) => run(n, n, { kind: 'iterable', item: n + 1 })),
});

const findingsOf = (given: object) => check(historyOf({ processes, ...given } as Partial<History>));

describe('the checker', () => {
  it.each<[string, string, object]>([
    ['a job that never ran', 'lost', { enqueues: [enqueue()] }],
    ['a job that was only aborted', 'lost', { enqueues: [enqueue()], runs: [run(2, 3, { outcome: 'aborted' })] }],
    ['an item that was passed over', 'lost', items(7)],
    ['a loss that the replica had', 'lost', { enqueues: [enqueue()], failovers: [failover({ replicatedUntil: 2 })] }],
    [
      'a run after a refusal',
      'ran though refused',
      { enqueues: [enqueue({ outcome: 'not_enqueued' })], runs: [run(2, 3)] },
    ],
    ['a repeat with no fault', 'ran twice', twice],
    ['a repeat of a job that the dead process no longer had', 'ran twice', { ...twice, ...presumedDead('other') }],
    ['a repeat of a job that was acknowledged before a TERM', 'ran twice', { ...twice, ...stopped() }],
    [
      'a repeat long after a failover',
      'ran twice',
      {
        runs: [run(5000, 5001), peersRun(6000, 6001)],
        failovers: [failover()],
        faults: [{ ...fault('refused connections', 'network'), to: 9000 }],
      },
    ],
    ['a duplicate that no later run stands in for', 'duplicate swallowed', duplicate(10)],
    ['two jobs for one tick', 'tick enqueued twice', { runs: [tick('a', 5.1), tick('b', 5.2)] }],
    ['a tick with no job', 'tick missed', { runs: [run(1, 2)], span: { from: 4000, to: 16_000 } }],
    ['three jobs under a cap of two', 'cap passed', limited(60)],
    ['the same before the lease was lost', 'cap passed', { ...limited(40), ...presumedDead() }],
    [
      'a cap passed before a stopping process has exited',
      'cap passed',
      { runs: [run(10, 0, unfinished), peersRun(60, 70, { kind: 'slow', jid: 'b' })], ...stopped('a') },
    ],
    ['11 starts within a second', 'rate passed', rateLimited(99)],
    ['a run after the all-clear', 'ran in maintenance', maintenance(10)],
    [
      'an all-clear that a stopping process outlasts',
      'ran in maintenance',
      { ...maintenance(10), runs: [run(10, 0, { ...unfinished, organization: '7' })], ...stopped('a') },
    ],
    [
      'a lease lost with no fault but the end of an earlier process',
      'presumed dead for no reason',
      { runs: [run(1, 2)], ...presumedDead(), faults: [fault('kill -9', 'process')] },
    ],
    ['a start under a lost lease', 'started without a lease', { runs: [run(70, 80)], ...presumedDead() }],
    [
      'a reclaimed job that goes on',
      'not aborted',
      { runs: [run(10, 90), run(70, 80, { jid: 'b', lease: NEXT_LEASE })], ...presumedDead() },
    ],
    ['a cookie at the end', 'left in Redis', { leftovers: ['pillion:duplicate:a'] }],
    ['a process that ended by itself', 'crashed', { runs: [run(1, 2)], processes: [{ pid: 1, exitedAt: 3 }] }],
    ['a stop that failed', 'crashed', { runs: [run(1, 2)], processes: [{ ...processes[0], exitCode: 1 }] }],
    [
      'a start that failed on a full Redis',
      'crashed',
      { processes: [{ pid: 1, spawnedAt: 10, exitedAt: 20 }], faults: [fault('maxmemory', 'redis')] },
    ],
  ])('reports %s', (_, violation, history) => {
    expect(Object.keys(findingsOf(history).violations)).toEqual([violation]);
  });

  it.each<[string, object]>([
    ['lost: failover', { enqueues: [enqueue()], failovers: [failover()] }],
    ['ran twice: hit', { ...twice, ...presumedDead('a') }],
    [
      'ran twice: failover',
      { ...twice, failovers: [failover({ replicatedUntil: 85, lostAt: 86, claims: new Set([`${LEASE} a`]) })] },
    ],
    ['ran twice: hit', { ...twice, ...stopped('a') }],
    ['cap passed: presumedDead', { ...limited(60), ...presumedDead() }],
    ['ran in maintenance: presumedDead', { ...maintenance(10), ...presumedDead() }],
  ])('exempts and counts "%s"', (exemption, history) => {
    expect(findingsOf(history)).toEqual({ violations: {}, exemptions: { [exemption]: 1 } });
  });

  it.each<[string, object]>([
    ['a job in dead', { enqueues: [enqueue()], dead: new Set(['a']) }],
    ['a retry', { enqueues: [enqueue()], runs: [run(2, 3, { outcome: 'failed' }), run(4, 5, { attempt: 2 })] }],
    ['every item', items(8)],
    ['a run after the duplicate', duplicate(20)],
    ['11 starts in over a second', rateLimited(101)],
  ])('finds nothing in %s', (_, history) => {
    expect(findingsOf(history)).toEqual({ violations: {}, exemptions: {} });
  });
});
