import { Spinner } from '../../src/redis/spinner';
import { eventually } from '../support';

const immediates = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Immediate').length;

/** Awaits a reply that is `quick` or never comes, and tells whether the event loop was kept turning for it. */
async function spinsFor(spinner, { quick }) {
  const before = immediates();
  spinner.start();
  const spins = immediates() > before;
  if (quick) spinner.stop();
  await eventually(() => immediates() <= before);
  spinner.stop();
  return spins;
}

async function pattern(spinner, replies, options) {
  let seen = '';
  for (let reply = 0; reply < replies; reply++) seen += (await spinsFor(spinner, options)) ? 'x' : '.';
  return seen;
}

it('spins for every reply while they are quick', async () => {
  expect(await pattern(new Spinner(), 4, { quick: true })).toBe('xxxx');
});

it('sits out twice as many replies after each slow one, and starts over after a quick one', async () => {
  const spinner = new Spinner();
  expect(await pattern(spinner, 10, { quick: false })).toBe('x.x..x....');
  expect(await pattern(spinner, 2, { quick: true })).toBe('xx');
  expect(await pattern(spinner, 3, { quick: false })).toBe('x.x');
});
