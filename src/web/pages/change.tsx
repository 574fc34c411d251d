import type { ChangeOptions, Jobs, Outcome, Scope, Selection } from '../../admin';
import { PillionError } from '../../errors';
import type { Context } from '../context';
import { redirectWithNotice } from '../notice';
import { chosen, link, required } from '../query';
import { count } from '../view/format';
import { JobCell } from '../view/job-cells';
import { render } from '../view/layout';
import { Action, Card, type Fact, Facts, HiddenFields } from '../view/parts';
import { type ActionName, isPlace, viewOf } from '../view/places';
import { FILTER_LABELS, type Filter, filterFrom, isEmpty } from './filter';
import { streamProgress } from './progress';

const PREVIEWED = 3;

interface JobAction {
  label: string;
  done: string;
  effect: string;
  /** One job needs no confirmation. */
  isHarmless?: boolean;
  apply: (jobs: Jobs, selection: Selection, options: ChangeOptions, queue: string) => Promise<Outcome>;
}

export const ACTIONS: Record<ActionName, JobAction> = {
  retry: {
    label: 'Retry',
    done: 'retried',
    effect: 'Each that is dead or waits for a retry is enqueued now. The attempt spends none of its retries.',
    isHarmless: true,
    apply: (jobs, selection, options) => jobs.retry(selection, options),
  },
  run: {
    label: 'Run',
    done: 'enqueued',
    effect: 'Each is enqueued now, ahead of its time.',
    isHarmless: true,
    apply: (jobs, selection, options) => jobs.runNow(selection, options),
  },
  move: {
    label: 'Move',
    done: 'moved',
    effect: 'Queued jobs go to the back of the new queue. Others wait where they are, and are then bound for it.',
    apply: (jobs, selection, options, queue) => jobs.move(selection, queue, options),
  },
  kill: {
    label: 'Kill',
    done: 'killed',
    effect:
      'Each goes to the dead set, from which it can be retried. That set keeps only its newest jobs: 10,000 by default.',
    apply: (jobs, selection, options) => jobs.kill(selection, options),
  },
  delete: {
    label: 'Delete',
    done: 'deleted',
    effect: 'A deleted job cannot be brought back.',
    apply: (jobs, selection, options) => jobs.delete(selection, options),
  },
};

/** Only `all=<action>` reaches past the ticked jobs, so that ticking none never means every one. */
function changeFrom(c: Context) {
  const [scope, filter] = [required(c, 'in') as Scope, filterFrom(c)];
  const isAll = c.req.query('all') !== undefined;
  const name = chosen(c, isAll ? 'all' : 'action', ACTIONS);
  const handles = isAll ? undefined : c.req.queries('handle');
  if (!isAll && !handles) throw new PillionError('No job was selected. Go back, and tick one or more.');
  const query = { in: scope, ...filter, ...(handles ? { action: name, handle: handles } : { all: name }) };
  return { scope, filter, name, handles, query, back: link('jobs', { in: scope, ...filter }) };
}

export async function confirmChange(c: Context): Promise<Response> {
  if (c.env.readOnly) throw new PillionError('This dashboard is read-only.');
  const { scope, filter, name, handles, query, back } = changeFrom(c);
  const { label, effect } = ACTIONS[name];
  const { title, section } = viewOf(scope);
  const queue = c.req.query('queue')?.trim() || undefined;
  const subject = handles
    ? count(handles.length, 'job')
    : isEmpty(filter)
      ? `all ${count(await c.env.admin.jobs.size(scope), 'job')}`
      : 'all matching jobs';
  const conditions = Object.entries(handles ? {} : filter).map(([field, value]): Fact => [
    FILTER_LABELS[field as keyof Filter],
    value,
  ]);
  const cancel = (
    <a class="button" href={back}>
      Cancel
    </a>
  );
  return render(
    c,
    { title: `${label} ${subject}?`, section, about: effect },
    <div class="dialog">
      <Card>
        <Facts
          facts={[
            ['In', isPlace(scope) ? title : viewOf(scope).about],
            ...conditions,
            ...(await preview(c, handles)),
            ['To the queue', name === 'move' && queue],
          ]}
        />
        {name === 'move' && !queue ? (
          <form class="footer" action={link('change')}>
            <HiddenFields query={query} />
            <label>
              To the queue
              <input name="queue" required autofocus autocapitalize="off" />
            </label>
            <div class="tools">
              {cancel}
              <button class="accent">Continue</button>
            </div>
          </form>
        ) : (
          <div class="footer tools">
            {cancel}
            {!handles && <Action to={link('change', { ...query, queue, dry: 1 })}>Dry run</Action>}
            <Action
              to={link('change', { ...query, queue })}
              tone={name === 'delete' || name === 'kill' ? 'bad' : 'accent'}
            >
              {label} {subject}
            </Action>
          </div>
        )}
      </Card>
    </div>,
  );
}

async function preview(c: Context, handles: string[] = []): Promise<Fact[]> {
  const jobs = await Promise.all(handles.slice(0, PREVIEWED).map((handle) => c.env.admin.jobs.get(handle)));
  const more = handles.length - jobs.length;
  return [
    ...jobs.map((job): Fact => ['Job', job ? <JobCell job={job} /> : 'It has left already.']),
    ['And', more > 0 && `${more} more`],
  ];
}

export async function changeJobs(c: Context): Promise<Response> {
  const { scope, filter, name, handles, query, back } = changeFrom(c);
  const { label, done, apply } = ACTIONS[name];
  const queue = name === 'move' ? required(c, 'queue') : '';
  const dryRun = c.req.query('dry') !== undefined;
  const run = (options?: ChangeOptions) =>
    apply(c.env.admin.jobs, handles ?? { in: scope, filter }, { ...options, dryRun }, queue);
  const describe = (outcome: Outcome) => describeOutcome(outcome, dryRun ? `would be ${done}` : done);
  if (handles) return redirectWithNotice(c, back, describe(await run()));

  const page = { title: dryRun ? `${label}: a dry run` : `${label} jobs`, section: viewOf(scope).section };
  const next = dryRun ? link('change', { ...query, queue: queue || undefined }) : back;
  return streamProgress(c, page, { run, describe, next });
}

function describeOutcome({ changed, gone, refused }: Outcome, done: string): string {
  return [
    `${count(changed, 'job')} ${done}.`,
    ...(gone > 0 ? [`${count(gone, 'job')} had left already.`] : []),
    ...refused.map(({ reason, count: left }) => `${count(left, 'job')} unchanged: ${reason.replace(/\.$/, '')}.`),
  ].join(' ');
}
