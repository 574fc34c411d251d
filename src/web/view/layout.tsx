import type { Child } from 'hono/jsx';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Stats } from '../../admin';
import { VERSION } from '../../support/version';
import { digest } from '../bundle';
import type { Context } from '../context';
import { takeNotice } from '../notice';
import { link } from '../query';
import { atLeast, compact } from './format';
import { Icon, type IconName } from './icon';

export type Section = Exclude<IconName, 'theme'>;
type Entry = [section: Section, label: string, address: string, count?: Exclude<keyof Stats, 'isHeldPartial'>];

const MAX_HOLDS_COUNTED = 2000;

const NAVIGATION: Record<string, Entry[]> = {
  '': [
    ['overview', 'Overview', link('')],
    ['search', 'Search', link('jobs', { in: 'all' })],
  ],
  Jobs: [
    ['queues', 'Queues', link('queues'), 'enqueued'],
    ['running', 'Running', link('running'), 'busy'],
    ['scheduled', 'Scheduled', link('jobs', { in: 'scheduled' }), 'scheduled'],
    ['retry', 'Retries', link('jobs', { in: 'retry' }), 'retry'],
    ['held', 'Held', link('held'), 'held'],
    ['dead', 'Dead', link('jobs', { in: 'dead' }), 'dead'],
  ],
  System: [
    ['processes', 'Processes', link('processes'), 'processes'],
    ['workers', 'Workers', link('workers')],
    ['cron', 'Cron', link('cron')],
    ['organizations', 'Organizations', link('organizations')],
  ],
};

export interface Page {
  title: string;
  section?: Section;
  /** A line under the title. */
  about?: Child;
  /** Controls beside the title. */
  tools?: Child;
  /** The browser keeps all of the content up to date. */
  live?: boolean;
  stats?: Stats;
  status?: ContentfulStatusCode;
}

/** Every page shows these, and most ask again every few seconds, so they must not take longer as holds grow. */
export function quickStats(c: Context): Promise<Stats> {
  return c.env.admin.stats({ maxHolds: MAX_HOLDS_COUNTED });
}

/** Answers with a page, and with the counts in its navigation. */
export async function render(c: Context, page: Page, content: Child): Promise<Response> {
  const stats = page.stats ?? (await quickStats(c));
  return c.html(documentOf(c, { ...page, stats }, content), page.status);
}

export function documentOf(c: Context, { title, section, about, tools, live, stats }: Page, content: Child): string {
  const notice = takeNotice(c);
  // An address that no page has may be any number of segments deep.
  const root = '../'.repeat(c.req.path.split('/').length - 2);
  const asset = (name: string) => root + link(name, { v: digest });
  const html = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title} · Pillion</title>
        <link rel="icon" href={asset('icon.svg')} />
        <link rel="stylesheet" href={asset('pillion.css')} />
        <script src={asset('pillion.js')} />
      </head>
      <body>
        <a class="skip" href="#content">
          Skip to the content
        </a>
        <aside>
          <a class="brand" href={root + link('')}>
            <img src={asset('icon.svg')} alt="" width="26" height="26" />
            Pillion
            {c.env.readOnly && <span class="badge">read-only</span>}
          </a>
          <Navigation root={root} current={section} stats={stats} />
          <footer>
            <button id="refreshing" type="button" aria-pressed="true" title="Update the page as things change" hidden>
              Live
            </button>
            <button id="theme" type="button" aria-label="Switch between light and dark" hidden>
              <Icon name="theme" />
            </button>
            <small>v{VERSION}</small>
          </footer>
        </aside>
        <main id="content" tabindex={-1}>
          <header>
            <div>
              <h1>{title}</h1>
              {about && <p>{about}</p>}
            </div>
            {tools && <div class="tools">{tools}</div>}
          </header>
          {notice && (
            <p class="notice" role="status">
              {notice}
            </p>
          )}
          {live ? (
            <div id="page" class="stack" data-live>
              {content}
            </div>
          ) : (
            content
          )}
        </main>
      </body>
    </html>
  );
  return `<!doctype html>${html as string}`;
}

function Navigation({ root, current, stats }: { root: string; current?: Section; stats?: Stats }) {
  return (
    <nav aria-label="Sections">
      {Object.entries(NAVIGATION).map(([group, entries]) => (
        <>
          {group && <span class="group">{group}</span>}
          {entries.map(([section, label, address, count]) => (
            <a href={root + address} aria-current={section === current ? 'page' : undefined}>
              <Icon name={section} />
              {label}
              {count && stats && (
                <span id={`count-${section}`} class="count" data-live>
                  {stats[count] > 0 && (count === 'held' && stats.isHeldPartial ? atLeast : compact)(stats[count])}
                </span>
              )}
            </a>
          ))}
        </>
      ))}
    </nav>
  );
}
