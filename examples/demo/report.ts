import { listDeliveries } from './deliveries';
import { until } from './until';

const EXPECTED = 5;

async function report() {
  await until(async () => (await listDeliveries()).length >= EXPECTED);
  console.log(['\nThe jobs wrote these rows to PostgreSQL:', ...(await listDeliveries())].join('\n  '));
}

void report();
