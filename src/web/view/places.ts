import type { Scope } from '../../admin';
import { link } from '../query';
import type { Section } from './layout';

export type ActionName = 'retry' | 'run' | 'move' | 'kill' | 'delete';

interface PlaceView {
  title: string;
  about: string;
  section: Section;
  /** What a job's time means here. */
  time: string;
  actions: ActionName[];
}

const ANYWHERE: ActionName[] = ['move', 'kill', 'delete'];
const QUEUE = { section: 'queues', time: 'Enqueued', actions: ANYWHERE } as const;
const HOLD = { section: 'held', time: 'Since', actions: ANYWHERE } as const;
const SEARCH = { section: 'search', time: 'Time', actions: ['retry', ...ANYWHERE] } satisfies Partial<PlaceView>;

const NAMED = new Map<string, PlaceView>(
  Object.entries({
    scheduled: {
      title: 'Scheduled',
      about: 'Jobs that wait for their time.',
      section: 'scheduled',
      time: 'Due',
      actions: ['run', ...ANYWHERE],
    },
    retry: {
      title: 'Retries',
      about: 'Jobs that failed and will run again.',
      section: 'retry',
      time: 'Next try',
      actions: ['retry', ...ANYWHERE],
    },
    dead: {
      title: 'Dead',
      about: 'Jobs that will not run again unless you retry them.',
      section: 'dead',
      time: 'Died',
      actions: ['retry', 'move', 'delete'],
    },
    queues: { ...QUEUE, title: 'All queues', about: 'Jobs that wait for a process.' },
    held: { ...HOLD, title: 'All holds', about: 'Jobs that wait for a limit or an organization.' },
    waiting: { ...SEARCH, title: 'Waiting jobs', about: 'Queued, scheduled, retrying and held jobs.' },
    all: { ...SEARCH, title: 'Search', about: 'Queued, scheduled, retrying, held and dead jobs.' },
  }),
);

export function viewOf(scope: Scope): PlaceView {
  const [, kind, name] = /^held:(\w+):(.*)$/s.exec(scope) ?? [];
  if (kind === 'maintenance')
    return { ...HOLD, title: `Organization ${name}`, about: 'Jobs buffered until its maintenance ends.' };
  if (kind) return { ...HOLD, title: `Held: ${name}`, about: `Jobs that wait for their ${kind.replace('_', ' ')}.` };
  return (
    NAMED.get(scope) ?? {
      ...QUEUE,
      title: `Queue ${scope.slice('queue:'.length)}`,
      about: 'Jobs that wait for a process.',
    }
  );
}

export function isPlace(scope: Scope): scope is Exclude<Scope, 'queues' | 'held' | 'waiting' | 'all'> {
  return !['queues', 'held', 'waiting', 'all'].includes(scope);
}

export const jobsIn = (scope: Scope) => link('jobs', { in: scope });
