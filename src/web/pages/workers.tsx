import type { WorkerSummary } from '../../admin';
import type { Context } from '../context';
import { chosen, link, required } from '../query';
import { Charts } from '../view/charts';
import { count, decimal, duration, number, percent } from '../view/format';
import { QueueLink } from '../view/job-cells';
import { render } from '../view/layout';
import { Badge, Bar, Card, Empty, type Fact, Facts, Tabs, Tile } from '../view/parts';
import { Listing } from '../view/table';

const RANGES = {
  minutes: { label: '5 minutes', minutes: 5 },
  hour: { label: '1 hour', minutes: 60 },
  hours: { label: '8 hours', minutes: 480 },
};

function rangeOf(c: Context) {
  const range = chosen(c, 'range', RANGES, 'hour');
  return { range, minutes: RANGES[range].minutes, tabs: <Tabs c={c} name="range" current={range} choices={RANGES} /> };
}

const durationOrDash = (ms: number | undefined) => (ms === undefined ? '–' : duration(ms));

export async function workersPage(c: Context): Promise<Response> {
  const { range, minutes, tabs } = rangeOf(c);
  const about = 'Times are means. The wait runs from enqueue to start, and stands against the urgency’s target.';
  return render(
    c,
    { title: 'Workers', section: 'workers', about, tools: tabs, live: true },
    <Listing
      c={c}
      rows={await c.env.admin.workers(minutes)}
      empty="No process has workers, and no job has run in this period."
      columns={[
        {
          title: 'Worker',
          kind: 'wide',
          cell: ({ name, featureCategory, queue }) => (
            <>
              <a class="name" href={link('worker', { name, range })}>
                {name}
              </a>
              <small class="line">
                {queue ? `${featureCategory} · queue ${queue}` : 'not in a live Pillion process'}
              </small>
            </>
          ),
        },
        {
          title: 'Urgency',
          cell: ({ urgency }) =>
            urgency ? <Badge tone={urgency === 'high' ? 'accent' : undefined}>{urgency}</Badge> : '–',
        },
        { title: 'Per minute', kind: 'number', cell: ({ perMinute }) => decimal(perMinute) },
        {
          title: 'Failed',
          kind: 'number',
          cell: ({ failed, processed }) => (
            <span class={failed > 0 ? undefined : 'muted'}>{percent(failed, processed)}</span>
          ),
        },
        { title: 'Duration', kind: 'number', cell: ({ durationMs }) => durationOrDash(durationMs) },
        { title: 'Wait / target', kind: 'number', cell: (worker) => <Wait worker={worker} /> },
        {
          title: 'Late',
          kind: 'number',
          cell: ({ late }) => <span class={late > 0 ? 'error' : 'muted'}>{number(late)}</span>,
        },
      ]}
    />,
  );
}

function Wait({ worker: { waitMs, targetMs, late } }: { worker: WorkerSummary }) {
  if (waitMs === undefined || targetMs === undefined) return <>{durationOrDash(waitMs)}</>;
  const tone = waitMs > targetMs ? 'bad' : late > 0 ? 'warning' : 'good';
  return (
    <span class="gauge">
      <span>
        {duration(waitMs)} <span class="muted">/ {duration(targetMs)}</span>
      </span>
      <Bar value={waitMs} max={targetMs} tone={tone} label="Against the target" />
    </span>
  );
}

export async function workerPage(c: Context): Promise<Response> {
  const { admin } = c.env;
  const [name, { minutes, tabs }] = [required(c, 'name'), rangeOf(c)];
  const [workers, periods] = await Promise.all([admin.workers(minutes), admin.throughput(minutes, name)]);
  const worker = workers.find((each) => each.name === name);
  const tools = (
    <>
      <a class="button" href={link('jobs', { in: 'all', class: name })}>
        Find its jobs
      </a>
      {tabs}
    </>
  );
  return render(
    c,
    { title: name, section: 'workers', tools },
    <>
      {worker && <Figures worker={worker} />}
      <Charts periods={periods} step="minute" />
      <Card title="Declaration">
        {worker?.processes ? <Declaration worker={worker} /> : <Empty>No live Pillion process has this worker.</Empty>}
      </Card>
    </>,
  );
}

function Figures({ worker }: { worker: WorkerSummary }) {
  const { processed, failed, perMinute, durationMs, waitMs, targetMs, late } = worker;
  return (
    <div id="figures" class="tiles" data-live>
      <Tile label="Processed" value={number(processed)} note={`${decimal(perMinute)} a minute`} />
      <Tile label="Failed" value={number(failed)} note={`${percent(failed, processed)} of those`} />
      <Tile label="Mean duration" value={durationOrDash(durationMs)} note="of those that succeeded" />
      <Tile
        label="Mean wait"
        value={durationOrDash(waitMs)}
        note={targetMs ? `${number(late)} over the target of ${duration(targetMs)}` : 'no target'}
      />
    </div>
  );
}

function Declaration({ worker: { queue, processes, options } }: { worker: WorkerSummary }) {
  const declared = Object.entries(options).map(([name, value]): Fact => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  return (
    <Facts
      facts={[
        ['Routed to', <QueueLink name={queue} />],
        ['Loaded in', count(processes, 'process', 'processes')],
        ...declared,
      ]}
    />
  );
}
