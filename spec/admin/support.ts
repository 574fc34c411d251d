import { Admin, type JobFilter, type Scope } from 'pillion/admin';
import { createInstance } from '../support/instance';

export function createAdmin(redis: { url: string }, options = {}) {
  return new Admin(createInstance({ redis: { url: redis.url }, ...options }));
}

export function payload(n: number, fields: object = {}) {
  return JSON.stringify({ class: 'HardJob', args: [n], queue: 'work', jid: `jid-${n}`, retry: true, ...fields });
}

export function numbers(count: number) {
  return Array.from({ length: count }, (_, n) => n);
}

export async function searchAll(admin: Admin, scope: Scope, filter: JobFilter, count = 1000) {
  const jobs = [];
  let cursor;
  do {
    const result = await admin.jobs.search(scope, filter, { cursor, count });
    jobs.push(...result.jobs);
    cursor = result.cursor;
  } while (cursor);
  return jobs;
}
