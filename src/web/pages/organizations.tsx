import type { OrganizationStatus } from '../../admin';
import type { Context } from '../context';
import { link } from '../query';
import { count, duration, number } from '../view/format';
import { render } from '../view/layout';
import { Badge, Bar, Card, Empty, Time, type Tone } from '../view/parts';
import { jobsIn } from '../view/places';
import { Listing, Table } from '../view/table';

const TONES: Partial<Record<OrganizationStatus['state'], Tone>> = {
  active: 'good',
  maintenance_initialization: 'accent',
  maintenance: 'warning',
  missing: 'bad',
};

export async function organizationsPage(c: Context): Promise<Response> {
  const about = 'Those in maintenance, and those with buffered jobs.';
  const page = { title: 'Organizations', section: 'organizations', about, live: true } as const;
  const { admin } = c.env;
  if (!admin.pillion.organizations.isConfigured) return render(c, page, <NotConfigured />);

  const statuses = await admin.organizations.list();
  return render(
    c,
    page,
    <>
      <Listing
        c={c}
        rows={statuses}
        empty="No organization is in maintenance, and no job is buffered."
        columns={[
          {
            title: 'Organization',
            kind: 'wide',
            cell: ({ id }) => (
              <a class="name" href={jobsIn(`held:maintenance:${id}`)}>
                Organization {id}
              </a>
            ),
          },
          { title: 'State', kind: 'wide', cell: (status) => <State status={status} /> },
          { title: 'Buffered', kind: 'number', cell: ({ buffered }) => number(buffered) },
          {
            title: 'Oldest',
            kind: 'number',
            cell: ({ ageSeconds }) => (ageSeconds === null ? '–' : duration(ageSeconds * 1000)),
          },
          { title: 'Drained', kind: 'number', cell: (status) => <Drain status={status} /> },
        ]}
      />
      <Unattributed statuses={statuses} />
    </>,
  );
}

function NotConfigured() {
  return (
    <Card>
      <Empty>
        This dashboard cannot read the states of organizations. Set the <code>organizations</code> option, or load the
        file that sets it with <code>-r</code>. Buffered jobs are listed under <a href={link('held')}>Held</a>.
      </Empty>
    </Card>
  );
}

function State({ status: { state, enforced, dropped } }: { status: OrganizationStatus }) {
  return (
    <span class="badges">
      <Badge tone={TONES[state]}>{state.replaceAll('_', ' ')}</Badge>
      {!enforced && <Badge tone="bad">not enforced</Badge>}
      {dropped && (
        <small>
          {count(dropped.jobs, 'dropped job')}, gone <Time at={dropped.restorableUntil} />
        </small>
      )}
    </span>
  );
}

function Drain({ status: { resumed, buffered } }: { status: OrganizationStatus }) {
  if (resumed === null) return <span class="muted">–</span>;
  return (
    <span class="gauge">
      {number(resumed)} of {number(resumed + buffered)}
      <Bar value={resumed} max={resumed + buffered} tone="good" label="Drained" />
    </span>
  );
}

function Unattributed({ statuses }: { statuses: OrganizationStatus[] }) {
  const workers = new Map(statuses.flatMap((status) => status.unattributedWorkers).map((each) => [each.name, each]));
  if (workers.size === 0) return null;
  return (
    <Card title="Workers that ran with no organization meanwhile">
      <Table
        rows={[...workers.values()]}
        columns={[
          {
            title: 'Worker',
            kind: 'wide',
            cell: ({ name }) => (
              <a class="name" href={link('worker', { name })}>
                {name}
              </a>
            ),
          },
          { title: 'Last run', kind: 'number', cell: ({ lastRanAt }) => <Time at={lastRanAt} /> },
        ]}
      />
    </Card>
  );
}
