import { Current } from 'pillion';
import { eventually } from '../support';
import { bufferKey, MAINTENANCE, useOrganizations } from '../support/organizations';
import { cronWorker, EVERY_SECOND, scheduleFile } from './support';

const { redis, instance, setState } = useOrganizations();

test("an entry that names an organization in maintenance is skipped at each tick, while another's runs", async () => {
  const ran = [];
  const options = { idempotent: true, deduplicate: 'until_executed' };
  const Invoice = cronWorker('Invoice', options, (label) => void ran.push([label, Current.organizationId]));
  const entryFor = (id) => ({ name: `for_${id}`, class: 'Invoice', cron: EVERY_SECOND, args: id, organization_id: id });
  await setState(7, MAINTENANCE);
  const pillion = instance({ workers: [Invoice], cronFile: scheduleFile([7, 8].map(entryFor)) });
  await pillion.start();

  await eventually(() => pillion.logged('skipped').length >= 2 && ran.length >= 2);
  expect(ran).toEqual(ran.map(() => [8, 8]));
  expect(await redis.client.exists(bufferKey(7))).toBe(0);
});
