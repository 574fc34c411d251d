import type { JobDetail } from '../../admin';
import type { Context } from '../context';
import { link, required } from '../query';
import { bytes, count, indentJson } from '../view/format';
import { nameOf, QueueLink } from '../view/job-cells';
import { render } from '../view/layout';
import { Action, Card, type Fact, Facts, Time } from '../view/parts';
import { jobsIn, viewOf } from '../view/places';
import { ACTIONS } from './change';
import { notFoundPage } from './failure';

export async function jobPage(c: Context): Promise<Response> {
  const job = await c.env.admin.jobs.get(required(c, 'handle'));
  if (!job) return notFoundPage(c, 'The job has left that place. It may have run, or been moved or deleted.');
  const context = Object.entries(job.context).map(([name, value]): Fact => [name.replace(/^meta\./, ''), value]);
  const page = { title: nameOf(job), section: viewOf(job.place).section, about: job.jid && <code>{job.jid}</code> };
  return render(
    c,
    { ...page, tools: !c.env.readOnly && <Actions job={job} /> },
    <div class="detail">
      <div class="stack">
        <Failure job={job} />
        {!job.problem && (
          <Card title="Arguments">
            <pre tabindex={0}>{indentJson(job.args)}</pre>
          </Card>
        )}
        {job.backtrace.length > 0 && (
          <Card title="Backtrace">
            <pre tabindex={0}>{job.backtrace.join('\n')}</pre>
          </Card>
        )}
        <details class="card" open={job.problem !== undefined}>
          <summary>The entry as it is stored</summary>
          <pre tabindex={0}>{job.payload}</pre>
        </details>
      </div>
      <div class="stack">
        <Card title="Job">
          <Summary job={job} />
        </Card>
        {context.length > 0 && (
          <Card title="Context">
            <Facts facts={context} />
          </Card>
        )}
      </div>
    </div>,
  );
}

function Actions({ job: { place, handle } }: { job: JobDetail }) {
  return (
    <>
      {viewOf(place).actions.map((action) => {
        const [address, { label, isHarmless }] = [link('change', { in: place, action, handle }), ACTIONS[action]];
        return isHarmless ? (
          <Action to={address} tone="accent">
            {label}
          </Action>
        ) : (
          <a class="button" href={address}>
            {label}
          </a>
        );
      })}
    </>
  );
}

function Failure({ job: { problem, errorClass, errorMessage } }: { job: JobDetail }) {
  if (!(problem ?? errorClass ?? errorMessage)) return null;
  return (
    <section class="card failure">
      <h2>{problem ? 'This entry is not a job that could run' : (errorClass ?? 'Error')}</h2>
      <pre tabindex={0}>{problem ?? errorMessage}</pre>
    </section>
  );
}

function Summary({ job }: { job: JobDetail }) {
  const { title, time } = viewOf(job.place);
  const at = (moment: number | undefined) => moment !== undefined && <Time at={moment} exact />;
  return (
    <Facts
      facts={[
        ['Place', <a href={jobsIn(job.place)}>{title}</a>],
        ['Queue', <QueueLink name={job.queue} />],
        ['Worker', job.class && <a href={link('worker', { name: job.class })}>{job.class}</a>],
        ['Organization', job.organizationId],
        ['Failed', job.retryCount !== undefined && count(job.retryCount + 1, 'time')],
        [time, at(job.at)],
        ['Created', at(job.createdAt)],
        ['Enqueued', at(job.enqueuedAt)],
        ['First failed', at(job.failedAt)],
        ['Last retried', at(job.retriedAt)],
        ['Size', bytes(job.bytes)],
      ]}
    />
  );
}
