import { VERSION } from '../../support/version';
import type { ProcessSummary } from '../processes';
import type { QueueSummary } from '../queues';
import { ok, orElse, problem, type Verdict, warning } from './finding';

const SUPPORTED_SIDEKIQ = /^(?:6\.5|7|8)\./;

export function checkVersions(processes: readonly ProcessSummary[]): Verdict[] {
  const versionsOf = (runtime: ProcessSummary['runtime']) => [
    ...new Set(processes.flatMap((each) => (each.runtime === runtime && each.version) || [])),
  ];
  const pillions = versionsOf('pillion').filter((version) => version !== VERSION);
  return [
    ok(`This is Pillion ${VERSION} on Node ${process.versions.node}.`),
    ...pillions.map((version) => warning(`Pillion ${version} is running too.`)),
    ...versionsOf('ruby').map((version) =>
      SUPPORTED_SIDEKIQ.test(version)
        ? ok(`Sidekiq ${version} is running.`)
        : warning(`Sidekiq ${version} is running. Pillion supports 6.5, 7 and 8.`),
    ),
  ];
}

export function checkQueues(queues: readonly QueueSummary[]): Verdict[] {
  const verdicts = queues.flatMap(({ name, size, paused, processes: { pillion, ruby } }) => [
    size > 0 &&
      pillion + ruby === 0 &&
      problem(`Nobody serves the queue ${name}, which holds ${size}. Add -q ${name}.`),
    pillion > 0 &&
      ruby > 0 &&
      problem(
        `Ruby and Pillion both serve the queue ${name}, and Ruby fails classes that it lacks. Give each its own.`,
      ),
    paused && warning(`The queue ${name} is paused.`),
  ]);
  return orElse(
    verdicts.filter((verdict) => verdict !== false),
    'Every queue with jobs is served, and none by both Ruby and Pillion.',
  );
}
