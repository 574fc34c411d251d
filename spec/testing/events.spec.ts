import { EventStore, Pillion } from 'pillion';
import * as kit from 'pillion/testing';
import { created, Created, defineSubscriber, Deleted } from '../events/support';

expect.extend(kit.matchers);

let handled: number[];
const Counter = defineSubscriber('Counter', ({ data }) => handled.push(data.project_id));
EventStore.configure((store) =>
  store.subscribe(Counter, { to: Created, if: ({ data }) => 1n / BigInt(data.project_id) >= 0 }),
);

beforeEach(() => {
  handled = [];
  kit.fake();
});

test('published events are recorded, with or without a subscriber, until cleared', async () => {
  await EventStore.publishGroup([created(1), created(2)]);
  await EventStore.publish(new Deleted({ project_id: 3 }));
  await kit.drain();

  expect(handled).toEqual([1, 2]);
  expect(kit.publishedEvents()).toHaveLength(3);
  expect(kit.publishedEvents(Created)).toEqual([created(1), created(2)]);
  expect(Deleted).toHaveBeenPublished({ project_id: expect.any(Number) });
  kit.assertPublished(Created, { project_id: 2 });
  kit.assertNotPublished(Created, { project_id: 3 });
  expect(() => kit.assertPublished(Deleted, { project_id: 1 })).toThrow(
    'These were published:\n  Projects::ProjectCreatedEvent { project_id: 1 }\n',
  );
  kit.clear();
  expect(Created).not.toHaveBeenPublished();
});

test('a publisher can be tested without the wiring', async () => {
  const pillion = new Pillion();
  const { fake, publishedEvents } = kit.testKit(pillion);
  fake();
  await pillion.eventStore.publish(created(1));
  expect(publishedEvents()).toEqual([created(1)]);
});

test('inline, subscribers run before publish resolves, and a faulty `if` fails the test', async () => {
  kit.inline();
  await EventStore.publish(created(1));
  expect(handled).toEqual([1]);
  await expect(EventStore.publish(created(0))).rejects.toThrow('its "if" failed with "Division by zero"');
});

test('consumeEvent and assertIdempotent hand an event to a subscriber', async () => {
  await kit.consumeEvent(Counter, created(5));
  expect(handled).toEqual([5]);
  await expect(kit.assertIdempotent(Counter, { event: created(6), state: () => handled })).rejects.toThrow(
    'After the second run: [ 5, 6, 6 ]',
  );
});
