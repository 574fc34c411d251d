import { setTimeout as sleep } from 'node:timers/promises';
import { listDeliveries } from './deliveries';

const EXPECTED = 5;

async function report() {
  const signal = AbortSignal.timeout(50_000);
  while ((await listDeliveries()).length < EXPECTED) await sleep(100, undefined, { signal });
  console.log(['\nThe jobs wrote these rows to PostgreSQL:', ...(await listDeliveries())].join('\n  '));
}

void report();
