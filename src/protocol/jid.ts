import { randomBytes } from 'node:crypto';

const POOL_BYTES = 6144;
let pool = '';
let used = 0;

/** Random hex digits, drawn from a pool because one call to the system per job would cost more than the job. */
export function randomHex(digits: number): string {
  if (used + digits > pool.length) {
    pool = randomBytes(POOL_BYTES).toString('hex');
    used = 0;
  }
  return pool.slice(used, (used += digits));
}

export function newJid(): string {
  return randomHex(24);
}
