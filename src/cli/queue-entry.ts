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

/** Reads the queues of one process, such as `a,a,b`. As in GitLab, a queue weighs as much as it is named. */
export function parseQueueGroup(text: string, fail: (why: string) => never): QueueOption[] {
  return text.split(',').map((part) => {
    const name = part.trim();
    if (name === '') fail(`the queue group "${text}" has an empty name. Write it as a,b`);
    if (/^\d+$/.test(name))
      fail(`the queue group "${text}" has a number for a name. Repeat a queue to give it weight, as in a,a,b`);
    return [name, 1];
  });
}
