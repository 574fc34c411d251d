import express from 'express';
import { dashboard } from 'pillion/web';
import { createInstance, eventually, startProxy } from '../../support';
import { MAINTENANCE, useOrganizations } from '../../support/organizations';
import { listen, scored, serveDashboard } from '../support';
import { useChromium } from './chromium';

const { redis, instance, serve, setState } = useOrganizations();
const open = useChromium();

test('a dead job is found among 10,000, retried, and seen to run', async () => {
  const failure = (n: number) => ({
    error_class: 'Error',
    error_message: n === 7321 ? 'The card has expired' : 'Timed out',
  });
  await redis.client.zadd('dead', ...scored(10_000, failure));
  const pillion = instance();
  await serve(pillion);
  const site = await listen(
    express()
      .use(express.urlencoded())
      .use('/admin/jobs', dashboard({ pillion, authorize: 'everyone' })),
  );
  const page = await open();

  await page.goto(`${site}admin/jobs`);
  await page.getByRole('navigation').getByRole('link', { name: 'Dead' }).click();
  await page.getByText('1–25 of 10,000').waitFor();
  await page.getByLabel('Error').fill('card has');
  await page.keyboard.press('Enter');
  await page.getByText('Searched all 10,000').waitFor();
  await page.getByRole('link', { name: 'SpecWorker' }).click();
  await page.getByText('jid7321', { exact: true }).waitFor();
  await page.getByRole('button', { name: 'Retry' }).click();
  await page.getByText('1 job retried.').waitFor();
  await page.getByText('1–25 of 9,999').waitFor();

  await page.getByRole('link', { name: 'Overview' }).click();
  await page.getByRole('link', { name: /^Processed 1 / }).waitFor();
  expect(pillion.ran).toEqual([7321]);
  await page.expectNoComplaints();
});

test("an organization's buffer is seen to fill and drain, with no reload", async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance({ organizations: { resumeRate: 10 } });
  await serve(pillion);
  const page = await open();
  await page.goto(`${await serveDashboard(pillion)}organizations`);
  const cell = (label: string, text: RegExp) => page.locator(`td[data-label=${label}]`, { hasText: text }).waitFor();

  await cell('State', /^maintenance$/);
  for (const total of [50, 100]) {
    await Promise.all(Array.from({ length: 50 }, (_, n) => pillion.enqueue(7, n)));
    await cell('Buffered', new RegExp(`^${total}$`));
  }
  await cell('Oldest', /\d\ss$/);
  expect(pillion.ran).toEqual([]);

  await pillion.maintenance.finish(7);
  await cell('Drained', /^\d+ of 100$/);
  await page.getByText('No organization is in maintenance').waitFor();
  await eventually(() => expect(pillion.ran).toHaveLength(100));
  await page.expectNoComplaints();
});

test('a long search shows its progress and gathers its matches', async () => {
  await redis.client.zadd('schedule', ...scored(30_000, (n) => (n % 10_000 === 9000 ? { class: 'Rare' } : {})));
  const proxy = await startProxy(redis.port);
  const root = await serveDashboard(createInstance({ redis: proxy.url }));
  const page = await open();
  proxy.delay(60);

  const first = await page.goto(`${root}jobs?in=all&class=Rare`);
  expect(await first!.text()).toMatch(/Searched [\d,]+ of 30,000.*<progress/);
  await proxy.restore();
  await page.getByText('Searched all 30,000').waitFor();
  expect(await page.locator('tbody code').allTextContents()).toEqual(['[9000]', '[19000]', '[29000]']);

  await page.getByLabel('Select every job shown').check();
  await page.getByRole('button', { name: 'Delete', exact: true }).click();
  await page.getByRole('button', { name: 'Delete 3 jobs' }).click();
  await page.getByText('3 jobs deleted.').waitFor();
  await page.getByText('No job matches.').waitFor();
  await page.expectNoComplaints();
});

test('a whole set is moved after a dry run, with scripts turned off', async () => {
  await redis.client.zadd('retry', ...scored(600));
  const page = await open({ javaScriptEnabled: false });
  await page.goto(`${await serveDashboard(instance())}jobs?in=retry`);

  await page.getByRole('button', { name: 'Move all' }).click();
  await page.getByLabel('To the queue').fill('elsewhere');
  await page.getByRole('button', { name: 'Continue' }).click();
  for (const [button, result] of [
    ['Dry run', '600 jobs would be moved.'],
    ['Move all 600 jobs', '600 jobs moved.'],
  ]) {
    await page.getByRole('button', { name: button }).click();
    await page.getByRole('link', { name: 'Continue' }).waitFor();
    expect(await page.getByRole('status').innerText()).toBe(`${result}\nContinue`);
    await page.getByRole('link', { name: 'Continue' }).click();
  }
  await eventually(async () => expect(await page.getByRole('link', { name: 'elsewhere' }).count()).toBe(25));
  await page.expectNoComplaints();
});

test('the keyboard alone pauses a queue, and keeps its place while the page updates', async () => {
  await redis.client.sadd('queues', 'mail');
  const page = await open({ httpCredentials: { username: 'ada', password: 'secret' } });
  await page.goto(`${await serveDashboard(instance(), { authorize: { username: 'ada', password: 'secret' } })}queues`);

  for (const key of ['Tab', 'Enter', 'Tab', 'Tab']) await page.keyboard.press(key);
  await redis.client.lpush('queue:mail', ...Array(12).fill('{}'));
  await page.locator('td[data-label=Jobs]', { hasText: '12' }).waitFor();
  await page.keyboard.press('Enter');
  await page.getByText('The queue mail is paused').waitFor();
  await page.expectNoComplaints();
});

test('the live chart draws the rate as jobs finish', async () => {
  const page = await open();
  await page.goto(`${await serveDashboard(instance())}?range=live`);
  const { x, y, width } = (await page.locator('.processed .u-over').boundingBox())!;

  await eventually(async () => {
    await redis.client.incrby('stat:processed', 100);
    await page.mouse.move(x + width - 2, y + 50);
    expect(await page.locator('.processed .u-value').last().textContent()).toMatch(/^[1-9]/);
  });
  await page.expectNoComplaints();
});

test('the chosen theme lasts from page to page', async () => {
  const page = await open({ colorScheme: 'light' });
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  await page.goto(await serveDashboard(instance()));
  const light = await background();

  await page.getByRole('button', { name: 'Switch between light and dark' }).click();
  await page.reload();
  expect(await background()).not.toBe(light);
  await page.expectNoComplaints();
});
