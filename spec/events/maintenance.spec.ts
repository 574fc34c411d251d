import { withContext } from 'pillion';
import { eventually } from '../support';
import { MAINTENANCE, useOrganizations } from '../support/organizations';
import { created, Created, defineSubscriber } from './support';

const { instance, serve, setState, buffered } = useOrganizations();

test("an organization's events wait out its maintenance, while another's are handled", async () => {
  const handled: number[] = [];
  const Subscriber = defineSubscriber('Subscriber', ({ data }) => handled.push(data.project_id));
  const pillion = instance({ workers: [Subscriber] });
  pillion.eventStore.configure((store) => store.subscribe(Subscriber, { to: Created }));
  await setState(7, MAINTENANCE);
  await serve(pillion);

  for (const id of [7, 8]) await withContext({ organizationId: id }, () => pillion.eventStore.publish(created(id)));
  await buffered(7, 1);
  await eventually(() => expect(handled).toEqual([8]));
  await pillion.maintenance.finish(7);
  await eventually(() => expect(handled).toEqual([8, 7]));
});
