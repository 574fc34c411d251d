import type { ProcessSummary } from '../../admin';
import { PillionError } from '../../errors';
import type { Context } from '../context';
import { redirectWithNotice } from '../notice';
import { chosen, link, required } from '../query';
import { bytes, duration } from '../view/format';
import { JobCell, QueueLink } from '../view/job-cells';
import { render } from '../view/layout';
import { Action, Badge, Bar, Card, Facts, Time } from '../view/parts';
import { Listing } from '../view/table';

const SHOWN_QUEUES = 8;

const SIGNALS = {
  quiet: { label: 'Quiet', effect: 'It finishes its jobs and takes no more until it is restarted.' },
  stop: { label: 'Stop', effect: 'It finishes its jobs or hands them back, and exits.' },
};

export async function processesPage(c: Context): Promise<Response> {
  const about = 'Pillion’s and Ruby’s, as of their last heartbeats.';
  return render(
    c,
    { title: 'Processes', section: 'processes', about, live: true },
    <Listing
      c={c}
      rows={await c.env.admin.processes.list()}
      empty="No process is running."
      columns={[
        { title: 'Process', kind: 'wide', cell: (process) => <Identity process={process} /> },
        {
          title: 'Queues',
          kind: 'wide',
          cell: ({ queues }) => (
            <span class="badges">
              {queues.slice(0, SHOWN_QUEUES).map((name) => (
                <QueueLink name={name} />
              ))}
              {queues.length > SHOWN_QUEUES && (
                <small title={queues.join(', ')}>and {queues.length - SHOWN_QUEUES} more</small>
              )}
            </span>
          ),
        },
        {
          title: 'Busy',
          kind: 'number',
          cell: ({ busy, concurrency }) => (
            <span class="gauge">
              {busy} / {concurrency}
              <Bar value={busy} max={concurrency} label="Busy slots" />
            </span>
          ),
        },
        { title: 'Memory', kind: 'number', cell: ({ rssBytes }) => bytes(rssBytes) },
        { title: 'Started', kind: 'number', cell: ({ startedAt }) => <Time at={startedAt} /> },
        !c.env.readOnly && {
          title: 'Actions',
          kind: 'actions',
          cell: ({ identity, quiet, embedded }) =>
            !embedded && (
              <div class="tools">
                {!quiet && (
                  <a class="button" href={link('signal', { identity, signal: 'quiet' })}>
                    Quiet
                  </a>
                )}
                <a class="button" href={link('signal', { identity, signal: 'stop' })}>
                  Stop
                </a>
              </div>
            ),
        },
      ]}
    />,
  );
}

function Identity({ process }: { process: ProcessSummary }) {
  const { identity, hostname, pid, runtime, version, tag, labels, quiet, embedded, roundTripMs } = process;
  const notes = [
    `${runtime === 'ruby' ? 'Sidekiq' : 'Pillion'} ${version ?? ''}`,
    tag,
    ...labels,
    `Redis ${duration(roundTripMs)}`,
  ];
  return (
    <>
      <span class="badges">
        <span class="name" title={identity}>
          {hostname ? `${hostname}:${pid}` : identity}
        </span>
        {quiet && <Badge tone="warning">quiet</Badge>}
        {embedded && <Badge>embedded</Badge>}
      </span>
      <small class="line">{notes.filter(Boolean).join(' · ')}</small>
    </>
  );
}

export async function confirmSignal(c: Context): Promise<Response> {
  if (c.env.readOnly) throw new PillionError('This dashboard is read-only.');
  const [identity, signal] = [required(c, 'identity'), chosen(c, 'signal', SIGNALS)];
  const { label, effect } = SIGNALS[signal];
  return render(
    c,
    { title: `${label} this process?`, section: 'processes', about: effect },
    <div class="dialog">
      <Card>
        <Facts facts={[['Process', identity]]} />
        <div class="footer tools">
          <a class="button" href={link('processes')}>
            Cancel
          </a>
          <Action to={link('signal', { identity, signal })} tone="bad">
            {label} the process
          </Action>
        </div>
      </Card>
    </div>,
  );
}

export async function signalProcess(c: Context): Promise<Response> {
  const [identity, signal] = [required(c, 'identity'), chosen(c, 'signal', SIGNALS)];
  await c.env.admin.processes[signal](identity);
  return redirectWithNotice(
    c,
    link('processes'),
    `${identity} will ${signal === 'quiet' ? 'go quiet' : 'stop'} at its next heartbeat.`,
  );
}

export async function runningPage(c: Context): Promise<Response> {
  const about = 'The longest running first, as of each process’s last heartbeat.';
  return render(
    c,
    { title: 'Running', section: 'running', about, live: true },
    <Listing
      c={c}
      rows={await c.env.admin.processes.running()}
      empty="No job is running."
      columns={[
        { title: 'Job', kind: 'wide', cell: (job) => <JobCell job={job} /> },
        {
          title: 'Process and job ID',
          kind: 'wide',
          cell: ({ process, jid }) => (
            <>
              <span class="line">{process}</span>
              <code class="line">{jid}</code>
            </>
          ),
        },
        { title: 'Queue', cell: ({ queue }) => <QueueLink name={queue} /> },
        { title: 'Organization', cell: ({ organizationId }) => organizationId ?? <span class="muted">–</span> },
        { title: 'Started', kind: 'number', cell: ({ startedAt }) => <Time at={startedAt} /> },
      ]}
    />,
  );
}
