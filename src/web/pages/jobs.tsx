import type { JobSummary, Place, Scope, SearchResult } from '../../admin';
import type { Context } from '../context';
import { chosen, here, link, pageNumber, required } from '../query';
import { number } from '../view/format';
import { ErrorCell, JobCell, nameOf, QueueLink } from '../view/job-cells';
import { render } from '../view/layout';
import { Bar, Card, Empty, HiddenFields, Tabs, Time } from '../view/parts';
import { isPlace, jobsIn, viewOf } from '../view/places';
import { Pager, Table } from '../view/table';
import { ACTIONS } from './change';
import { type Filter, filterFrom, FilterForm, isEmpty } from './filter';

const PAGE = 25;
/** A longer search answers with what it has, and the browser asks for the rest. */
const SEARCH_BUDGET_MS = 250;

const ORDERS = { forward: { label: 'Earliest first' }, reverse: { label: 'Latest first' } };

export async function jobsPage(c: Context): Promise<Response> {
  const [scope, filter] = [required(c, 'in') as Scope, filterFrom(c)];
  const { title, section, about } = viewOf(scope);
  const order = chosen(c, 'order', ORDERS, scope === 'dead' ? 'reverse' : 'forward');
  const isListing = isPlace(scope) && isEmpty(filter);
  const results = await (isListing ? list(c, scope, order === 'reverse') : search(c, scope, filter));
  const tools = isListing && <Tabs c={c} name="order" current={order} choices={ORDERS} />;
  return render(
    c,
    { title, section, about, tools },
    <>
      <FilterForm scope={scope} filter={filter} />
      <Card>{results}</Card>
    </>,
  );
}

async function list(c: Context, place: Place, reverse: boolean) {
  const { jobs: store } = c.env.admin;
  const page = Math.max(Math.min(pageNumber(c), Math.ceil((await store.size(place)) / PAGE)), 1);
  const { jobs, total } = await store.list(place, { offset: (page - 1) * PAGE, count: PAGE, reverse });
  if (jobs.length === 0) return <Empty>There are no jobs here.</Empty>;
  return (
    <>
      <JobTable c={c} jobs={jobs} scope={place} filter={{}} />
      <Pager c={c} page={page} size={PAGE} total={total} />
    </>
  );
}

async function search(c: Context, scope: Scope, filter: Filter) {
  if (isEmpty(filter)) return <Empty>Fill in one field or more. A job must match all of them.</Empty>;
  const count = Math.min(Number(c.req.query('count') ?? PAGE), PAGE);
  const options = { count, cursor: c.req.query('cursor') || undefined, budgetMs: SEARCH_BUDGET_MS };
  const result = await c.env.admin.jobs.search(scope, filter, options);
  return (
    <div id="matches" data-page-size={PAGE}>
      <JobTable c={c} jobs={result.jobs} scope={scope} filter={filter} />
      <SearchProgress c={c} result={result} />
    </div>
  );
}

function SearchProgress({ c, result: { cursor, examined, total } }: { c: Context; result: SearchResult }) {
  return (
    <footer>
      <span role="status">
        {cursor ? `Searched ${number(examined)} of ${number(total)}` : `Searched all ${number(examined)}`}
      </span>
      {cursor ? (
        <>
          <Bar value={examined} max={total} label="Searched" />
          <a class="button" rel="next" href={here(c, { cursor, count: undefined })}>
            Search on
          </a>
        </>
      ) : (
        <span class="if-none">No job matches.</span>
      )}
    </footer>
  );
}

function JobTable({ c, jobs, scope, filter }: { c: Context; jobs: JobSummary[]; scope: Scope; filter: Filter }) {
  const { time, section } = viewOf(scope);
  const canChange = !c.env.readOnly;
  // A search adds rows later, so its columns cannot depend on the first ones.
  const has = (field: keyof JobSummary) => !isEmpty(filter) || jobs.some((job) => job[field] !== undefined);
  return (
    <form class="jobs" action={link('change')}>
      <HiddenFields query={{ in: scope, ...filter }} />
      {canChange && <Toolbar scope={scope} everything={isEmpty(filter) ? 'All jobs here' : 'All matches'} />}
      <Table
        rows={jobs}
        columns={[
          canChange && {
            title: 'Select',
            kind: 'select',
            heading: <input type="checkbox" data-select-all aria-label="Select every job shown" />,
            cell: (job) => (
              <input
                type="checkbox"
                name="handle"
                value={job.handle}
                aria-label={`Select ${nameOf(job)} ${job.jid ?? ''}`}
              />
            ),
          },
          { title: 'Job', kind: 'wide', cell: (job) => <JobCell job={job} handle={job.handle} /> },
          (has('errorClass') || has('problem')) && {
            title: 'Error',
            kind: 'wide',
            cell: (job) => <ErrorCell job={job} />,
          },
          !isPlace(scope) && { title: 'Place', cell: ({ place }) => <a href={jobsIn(place)}>{viewOf(place).title}</a> },
          isPlace(scope) && section !== 'queues' && { title: 'Queue', cell: ({ queue }) => <QueueLink name={queue} /> },
          has('organizationId') && {
            title: 'Organization',
            heading: 'Org.',
            cell: ({ organizationId }) => organizationId ?? <span class="muted">–</span>,
          },
          { title: time, kind: 'number', cell: (job) => <Time at={job.at ?? job.enqueuedAt ?? job.createdAt} /> },
        ]}
      />
    </form>
  );
}

function Toolbar({ scope, everything }: { scope: Scope; everything: string }) {
  const buttons = (name: string) =>
    viewOf(scope).actions.map((action) => (
      <button name={name} value={action}>
        {ACTIONS[action].label}
        {name === 'all' && ' all'}
      </button>
    ));
  return (
    <div class="toolbar">
      <div class="tools selected" role="group" aria-label="The selected jobs">
        {buttons('action')}
      </div>
      <div class="tools quiet" role="group" aria-label={everything}>
        {buttons('all')}
      </div>
    </div>
  );
}
