import type { CronListing } from '../../admin';
import type { Context } from '../context';
import { redirectWithNotice } from '../notice';
import { chosen, link, required } from '../query';
import { render } from '../view/layout';
import { Action, Badge, Time } from '../view/parts';
import { Listing } from '../view/table';

const RESULTS = { run: 'was enqueued', enable: 'is enabled', disable: 'is disabled' };

export async function cronPage(c: Context): Promise<Response> {
  const about = 'The schedules of the live processes. A disabled entry stays so across restarts.';
  return render(
    c,
    { title: 'Cron', section: 'cron', about, live: true },
    <Listing
      c={c}
      rows={await c.env.admin.cron.list()}
      empty="No live process has a schedule."
      columns={[
        {
          title: 'Entry',
          kind: 'wide',
          cell: ({ name, className, description }) => (
            <>
              <a class="name" href={link('worker', { name: className })}>
                {name}
              </a>
              <small class="line">{description ?? (className !== name && className)}</small>
            </>
          ),
        },
        { title: 'Schedule', cell: ({ cron }) => <code>{cron}</code> },
        { title: 'Status', cell: (entry) => <Status entry={entry} /> },
        { title: 'Last run', kind: 'number', cell: ({ lastRun }) => <Time at={lastRun} /> },
        { title: 'Next run', kind: 'number', cell: ({ nextRun }) => <Time at={nextRun} /> },
        !c.env.readOnly && {
          title: 'Actions',
          kind: 'actions',
          cell: (entry) => entry.firedBy !== 'ruby' && <Actions entry={entry} />,
        },
      ]}
    />,
  );
}

function Status({ entry: { status, firedBy, isLive } }: { entry: CronListing }) {
  return (
    <span class="badges">
      <Badge tone={status === 'enabled' ? 'good' : 'warning'}>{status}</Badge>
      {firedBy !== 'pillion' && <Badge>{firedBy === 'ruby' ? 'left to Ruby' : 'also in Ruby'}</Badge>}
      {!isLive && <Badge tone="bad">nothing fires it</Badge>}
    </span>
  );
}

function Actions({ entry: { name, status } }: { entry: CronListing }) {
  const isEnabled = status === 'enabled';
  return (
    <div class="tools">
      <Action to={link('cron', { name, action: 'run' })}>Run now</Action>
      <Action to={link('cron', { name, action: isEnabled ? 'disable' : 'enable' })}>
        {isEnabled ? 'Disable' : 'Enable'}
      </Action>
    </div>
  );
}

export async function changeCron(c: Context): Promise<Response> {
  const [name, action] = [required(c, 'name'), chosen(c, 'action', RESULTS)];
  const isCancelled = (await c.env.admin.cron[action](name)) === null;
  const result = isCancelled
    ? 'was not enqueued: it is a duplicate, or client middleware cancelled it'
    : RESULTS[action];
  return redirectWithNotice(c, link('cron'), `${name} ${result}.`);
}
