import type { QueueOption } from '../settings/options';

/** Reads `name` or `name,weight`. As in Sidekiq, a weight of 0 is no weight. */
export function parseQueueEntry(text: string, fail: (why: string) => never): QueueOption {
  const [name = '', weight = '0', ...rest] = text.split(',').map((part) => part.trim());
  if (name === '') fail('a queue needs a name');
  if (rest.length > 0 || !/^\d+$/.test(weight)) {
    fail(`"${text}" is not a queue with a whole-number weight, such as "${name},2". List each queue by itself`);
  }
  return Number(weight) === 0 ? name : [name, Number(weight)];
}
