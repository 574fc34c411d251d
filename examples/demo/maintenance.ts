// Two organizations at work. One goes into maintenance, and loses none of its jobs.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { maintenance, withContext } from 'pillion';
import { listDeliveries } from './deliveries';
import { ACME, GLOBEX } from './organizations';
import { until } from './until';
import { InvoiceWorker } from './workers';

function pillion(...args: string[]) {
  console.log(`\n$ pillion ${args.join(' ')}`);
  const command = [path.join(__dirname, '../../bin/pillion.js'), ...args, '-r', './workers.ts'];
  execFileSync(process.execPath, command, { cwd: __dirname, stdio: 'inherit' });
}

async function enqueueForBoth(...invoices: number[]) {
  for (const organizationId of [ACME, GLOBEX]) {
    await withContext({ organizationId }, () => InvoiceWorker.performBulk(invoices.map((invoice) => [invoice])));
  }
}

async function invoicesSent() {
  const messages = await listDeliveries();
  const count = (name: string) => messages.filter((message) => message.endsWith(`of ${name}`)).length;
  return { acme: count('Acme'), globex: count('Globex') };
}

async function reportAt(total: number) {
  await until(async () => Object.values(await invoicesSent()).reduce((a, b) => a + b) >= total);
  const { acme, globex } = await invoicesSent();
  console.log(`\nInvoices sent so far: Acme ${acme}, Globex ${globex}.`);
}

async function tell() {
  console.log('\n3. Two organizations are at work: Acme (1) and Globex (2) each send an invoice.\n');
  await enqueueForBoth(1);
  await reportAt(2);

  console.log('\n4. Acme goes into maintenance.');
  pillion('org', 'start', `${ACME}`);
  pillion('org', 'confirm', `${ACME}`, '--wait');

  console.log("\n5. Each enqueues three more. Acme's pile up, while Globex's run.\n");
  await enqueueForBoth(2, 3, 4);
  await until(async () => (await maintenance.status(ACME)).buffered === 3);
  await reportAt(5);
  pillion('org', 'status');

  console.log('\n6. Acme leaves maintenance, and its jobs all run.');
  pillion('org', 'finish', `${ACME}`);
  await reportAt(8);
}

void tell();
