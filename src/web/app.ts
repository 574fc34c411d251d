import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { files } from './bundle';
import type { Environment } from './context';
import { guards } from './guards';
import type { DashboardOptions } from './options';
import { changeJobs, confirmChange } from './pages/change';
import { changeCron, cronPage } from './pages/cron';
import { failurePage, notFoundPage } from './pages/failure';
import { heldPage } from './pages/held';
import { jobPage } from './pages/job';
import { jobsPage } from './pages/jobs';
import { organizationsPage } from './pages/organizations';
import { overviewPage } from './pages/overview';
import { confirmSignal, processesPage, runningPage, signalProcess } from './pages/processes';
import { changeQueue, queuesPage } from './pages/queues';
import { workerPage, workersPage } from './pages/workers';

/** Every page is one segment deep and links relatively, so none needs to know where it is mounted. */
export function createApp(options: DashboardOptions<never>): Hono<Environment> {
  const app = new Hono<Environment>();
  app.use(...guards(options), async (c, next) => {
    c.header('Cache-Control', 'no-store');
    const { addSlashTo } = c.env;
    return addSlashTo ? c.redirect(`./${addSlashTo}/${new URL(c.req.url).search}`) : next();
  });

  for (const [name, { type, text }] of Object.entries(files)) {
    const headers = { 'Content-Type': type, 'Cache-Control': 'private, max-age=31536000, immutable' };
    app.get(`/${name}`, (c) => c.body(text, 200, headers));
  }

  return app
    .get('/', overviewPage)
    .get('/queues', queuesPage)
    .post('/queues', changeQueue)
    .get('/jobs', jobsPage)
    .get('/job', jobPage)
    .get('/change', confirmChange)
    .post('/change', changeJobs)
    .get('/held', heldPage)
    .get('/running', runningPage)
    .get('/processes', processesPage)
    .get('/signal', confirmSignal)
    .post('/signal', signalProcess)
    .get('/workers', workersPage)
    .get('/worker', workerPage)
    .get('/cron', cronPage)
    .post('/cron', changeCron)
    .get('/organizations', organizationsPage)
    .notFound((c) => notFoundPage(c, 'There is no such page.'))
    .onError((error, c) => (error instanceof HTTPException ? error.getResponse() : failurePage(c, error)));
}
