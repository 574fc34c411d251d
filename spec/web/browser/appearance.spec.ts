// With SCREENSHOTS=<folder>, this also saves a picture of each page in each view.
import path from 'node:path';
import { Admin } from 'pillion/admin';
import { MAINTENANCE, useOrganizations } from '../../support/organizations';
import { scheduleFile, serveDashboard } from '../support';
import { useChromium } from './chromium';
import { fillWithSamples, schedule, workers } from './sample-data';

const { redis, instance, setState } = useOrganizations();
const open = useChromium();

const VIEWS = {
  light: { colorScheme: 'light', viewport: { width: 1280, height: 860 } },
  dark: { colorScheme: 'dark', viewport: { width: 1280, height: 860 } },
  phone: { colorScheme: 'light', viewport: { width: 375, height: 860 } },
} as const;

const PAGES = {
  overview: '',
  month: '?range=month',
  search: 'jobs?in=all&error=deadlock',
  queues: 'queues',
  queue: 'jobs?in=queue:webhooks',
  running: 'running',
  scheduled: 'jobs?in=scheduled',
  retries: 'jobs?in=retry',
  held: 'held',
  dead: 'jobs?in=dead',
  processes: 'processes',
  workers: 'workers',
  worker: 'worker?name=Webhooks::DeliverWorker',
  cron: 'cron',
  organizations: 'organizations',
  confirm: 'change?in=dead&error=deadlock&all=delete',
  move: 'change?in=retry&all=move',
  signal: 'signal?identity=jobs-7d9f4-k2x8p:1:5c1e&signal=stop',
};

test.each(Object.entries(VIEWS))(
  'every page fits the %s view, and loads nothing from elsewhere',
  async (view, options) => {
    await setState(7, MAINTENANCE);
    await fillWithSamples(redis.client);
    const pillion = instance({ workers, cronFile: scheduleFile(schedule), queues: ['reports'] });
    await pillion.start();
    const [dead] = (await new Admin(pillion).jobs.list('dead', { reverse: true })).jobs;
    const root = await serveDashboard(pillion);
    const page = await open(options);
    const origins = new Set<string>();
    page.on('request', (request) => origins.add(new URL(request.url()).origin));

    for (const [name, address] of Object.entries({
      ...PAGES,
      job: `job?handle=${dead!.handle}`,
      selected: `change?in=dead&action=delete&handle=${dead!.handle}`,
    })) {
      await page.goto(root + address);
      const { SCREENSHOTS } = process.env;
      if (SCREENSHOTS) await page.screenshot({ path: path.join(SCREENSHOTS, `${view}-${name}.png`) });
      expect([name, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([
        name,
        options.viewport.width,
      ]);
    }
    expect([...origins]).toEqual([new URL(root).origin]);
    await page.expectNoComplaints();
  },
  120_000,
);
