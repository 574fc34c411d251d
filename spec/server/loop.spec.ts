import { Loop } from '../../src/support/loop';
import { eventually, onCleanup } from '../support';

it('rests between runs, also when it is woken just after one', async () => {
  const startedAt = [];
  const loop = new Loop(
    async () => {
      startedAt.push(performance.now());
      setImmediate(() => loop.wake());
    },
    { intervalMs: 60_000, restMs: 50, onError: () => {} },
  );
  onCleanup(() => loop.stop());
  await eventually(() => startedAt.length > 10);
  expect(startedAt[10] - startedAt[0]).toBeGreaterThan(400);
});
