import { groupBy } from './checker/evidence';
import type { Findings } from './checker/findings';
import { type History, pidOf } from './checker/history';

function tally<T>(items: T[], keyOf: (item: T) => string) {
  return Object.fromEntries([...groupBy(items, keyOf)].map(([key, group]) => [key, group.length]));
}

/** The figures of a trial, which also show that it did what it set out to. */
export function summarize(history: History, { exemptions }: Findings) {
  const { server, span, enqueues, runs, dead, leases, processes, maintenances } = history;
  const faults = history.faults.filter(({ tookEffect }) => tookEffect);
  const reclaimed = [...leases].filter(([, { goneBy, wasDoubted }]) => goneBy !== undefined && wasDoubted);
  const cameBack = reclaimed.filter(([lost, { goneBy }]) =>
    [...leases].some(([lease, { aliveAt }]) => pidOf(lease) === pidOf(lost) && aliveAt > goneBy!),
  );
  return {
    server,
    node: process.version,
    seconds: Math.round((span.to - span.from) / 1000),
    enqueues: tally(enqueues, ({ outcome }) => outcome),
    runs: tally(runs, ({ kind }) => kind),
    aborted: runs.filter(({ wasAborted }) => wasAborted).length,
    dead: dead.size,
    faults: faults.length,
    faultsByName: tally(faults, ({ name }) => name),
    processes: processes.length,
    presumedDead: reclaimed.length,
    cameBack: cameBack.length,
    allClears: maintenances.length,
    exemptions,
  };
}
