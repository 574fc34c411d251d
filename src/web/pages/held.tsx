import type { HoldSummary } from '../../admin';
import type { Context } from '../context';
import { number } from '../view/format';
import { render } from '../view/layout';
import { Badge, Time } from '../view/parts';
import { jobsIn } from '../view/places';
import { Listing } from '../view/table';

export async function heldPage(c: Context): Promise<Response> {
  const { holds, total } = await c.env.admin.holds();
  const about = 'Jobs that wait for a concurrency limit, a rate limit or the end of maintenance.';
  const tools = (
    <a class="button" href={jobsIn('held')}>
      Search held jobs
    </a>
  );
  return render(
    c,
    { title: 'Held', section: 'held', about, tools, live: true },
    <>
      <Listing
        c={c}
        rows={holds}
        empty="No job is held."
        columns={[
          { title: 'Hold', kind: 'wide', cell: (hold) => <Owner hold={hold} /> },
          {
            title: 'Reason',
            cell: ({ kind }) =>
              kind === 'maintenance' ? (
                <Badge tone="warning">maintenance</Badge>
              ) : (
                <Badge tone="accent">{kind.replace('_', ' ')}</Badge>
              ),
          },
          { title: 'Jobs', kind: 'number', cell: ({ size }) => number(size) },
          { title: 'Oldest', kind: 'number', cell: ({ oldestAt }) => <Time at={oldestAt} /> },
        ]}
      />
      {total > holds.length && (
        <p class="muted">
          These are the largest {holds.length} of {number(total)} holds. A search covers them all.
        </p>
      )}
    </>,
  );
}

function Owner({ hold: { place, worker, key, organizationId } }: { hold: HoldSummary }) {
  return (
    <>
      <a class="name" href={jobsIn(place)}>
        {worker ?? `Organization ${organizationId}`}
      </a>
      {key && <code class="line">{key}</code>}
    </>
  );
}
