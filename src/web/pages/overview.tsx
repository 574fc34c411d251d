import type { Admin, Period, Stats } from '../../admin';
import type { Context } from '../context';
import { chosen, link } from '../query';
import { Charts, type Step } from '../view/charts';
import { atLeast, duration, number, percent } from '../view/format';
import { quickStats, render } from '../view/layout';
import { Card, Empty, Tabs, Tile } from '../view/parts';
import { jobsIn } from '../view/places';
import { Table } from '../view/table';
import { queueColumns } from './queues';

const LONGEST_QUEUES = 6;

interface Range {
  label: string;
  step: Step;
  read: (admin: Admin, stats: Stats) => Period[] | Promise<Period[]>;
}

const RANGES = {
  live: { label: 'Live', step: 'second', read: (_, { processed, failed }) => [{ at: Date.now(), processed, failed }] },
  hour: { label: '1 hour', step: 'minute', read: (admin) => admin.throughput(60) },
  hours: { label: '8 hours', step: 'minute', read: (admin) => admin.throughput(480) },
  month: { label: '30 days', step: 'day', read: (admin) => admin.history(30) },
  year: { label: '1 year', step: 'day', read: (admin) => admin.history(365) },
} satisfies Record<string, Range>;

export async function overviewPage(c: Context): Promise<Response> {
  const { admin } = c.env;
  const range = chosen(c, 'range', RANGES, 'hour');
  const { step, read }: Range = RANGES[range];
  const [stats, queues] = await Promise.all([quickStats(c), admin.queues.list()]);
  const longest = queues.sort((one, other) => other.size - one.size).slice(0, LONGEST_QUEUES);
  const tools = <Tabs c={c} name="range" current={range} choices={RANGES} />;
  return render(
    c,
    { title: 'Overview', section: 'overview', stats, tools },
    <>
      <Totals stats={stats} />
      <Charts periods={await read(admin, stats)} step={step} />
      <div id="longest" data-live>
        <Card title="Longest queues" aside={<a href={link('queues')}>All queues</a>}>
          {longest.length > 0 ? (
            <Table rows={longest} columns={queueColumns(queues)} />
          ) : (
            <Empty>No job has been enqueued yet.</Empty>
          )}
        </Card>
      </div>
    </>,
  );
}

function Totals({ stats }: { stats: Stats }) {
  const { processed, failed, enqueued, latency, busy, concurrency, scheduled, retry, held, dead } = stats;
  return (
    <div id="totals" class="tiles" data-live>
      <Tile label="Processed" value={number(processed)} note="since the beginning" href={link('workers')} />
      <Tile
        label="Failed"
        value={number(failed)}
        note={`${percent(failed, processed)} of those`}
        href={link('workers')}
      />
      <Tile
        label="Enqueued"
        value={number(enqueued)}
        note={enqueued > 0 ? `longest wait ${duration(latency * 1000)}` : 'nothing waits'}
        href={link('queues')}
      />
      <Tile
        label="Running"
        value={number(busy)}
        note={`${percent(busy, concurrency)} of ${number(concurrency)} slots`}
        href={link('running')}
      />
      <Tile label="Scheduled" value={number(scheduled)} note="due later" href={jobsIn('scheduled')} />
      <Tile label="Retries" value={number(retry)} note="will run again" href={jobsIn('retry')} />
      <Tile
        label="Held"
        value={stats.isHeldPartial ? atLeast(held) : number(held)}
        note="limits, maintenance"
        href={link('held')}
      />
      <Tile label="Dead" value={number(dead)} note="out of retries" href={jobsIn('dead')} />
    </div>
  );
}
