import type { QueueSummary } from '../../admin';
import type { Context } from '../context';
import { redirectWithNotice } from '../notice';
import { chosen, link, required } from '../query';
import { duration, number } from '../view/format';
import { render } from '../view/layout';
import { Action, Badge, Bar } from '../view/parts';
import { jobsIn } from '../view/places';
import { type Column, Listing } from '../view/table';

const RESULTS = { pause: 'is paused for Pillion’s processes', resume: 'is resumed' };

export async function queuesPage(c: Context): Promise<Response> {
  const queues = await c.env.admin.queues.list();
  const about = 'Latency is how long the next job has waited. Ruby’s processes ignore a pause.';
  return render(
    c,
    { title: 'Queues', section: 'queues', about, live: true },
    <Listing<QueueSummary>
      c={c}
      rows={queues}
      empty="No job has been enqueued yet."
      columns={[
        ...queueColumns(queues),
        !c.env.readOnly && {
          title: 'Actions',
          kind: 'actions',
          cell: ({ name, paused }) => (
            <Action to={link('queues', { name, action: paused ? 'resume' : 'pause' })}>
              {paused ? 'Resume' : 'Pause'}
            </Action>
          ),
        },
      ]}
    />,
  );
}

export async function changeQueue(c: Context): Promise<Response> {
  const [name, action] = [required(c, 'name'), chosen(c, 'action', RESULTS)];
  await c.env.admin.queues[action](name);
  return redirectWithNotice(c, link('queues'), `The queue ${name} ${RESULTS[action]}.`);
}

export function queueColumns(queues: readonly QueueSummary[]): Column<QueueSummary>[] {
  const largest = queues.reduce((most, { size }) => Math.max(most, size), 0);
  return [
    {
      title: 'Queue',
      kind: 'wide',
      cell: ({ name }) => (
        <a class="name" href={jobsIn(`queue:${name}`)}>
          {name}
        </a>
      ),
    },
    { title: 'Served by', cell: (queue) => <Servers queue={queue} /> },
    {
      title: 'Jobs',
      kind: 'number',
      cell: ({ size }) => (
        <span class="gauge">
          {number(size)}
          <Bar value={size} max={largest} label="Against the longest queue" />
        </span>
      ),
    },
    {
      title: 'Latency',
      kind: 'number',
      cell: ({ size, latency }) => (size > 0 ? duration(latency * 1000) : <span class="muted">–</span>),
    },
  ];
}

function Servers({
  queue: {
    paused,
    size,
    processes: { pillion, ruby },
  },
}: {
  queue: QueueSummary;
}) {
  return (
    <span class="badges">
      {pillion > 0 && <Badge tone="accent">{pillion} Pillion</Badge>}
      {ruby > 0 && <Badge>{ruby} Ruby</Badge>}
      {pillion + ruby === 0 && <Badge tone={size > 0 ? 'bad' : undefined}>no process</Badge>}
      {paused && <Badge tone="warning">paused</Badge>}
    </span>
  );
}
