import { SubscriberWorker, worker } from 'pillion';
import type { PlacedEvent } from '../orders/placed-event.js';

@worker({
  name: 'Invoices::RenderWorker',
  featureCategory: 'invoices',
  urgency: 'medium',
  idempotent: true,
  workerResources: 'cpu_bound',
})
export class RenderWorker extends SubscriberWorker {
  async handleEvent({ data }: PlacedEvent) {
    const invoice = `Order ${data.order_id}: ${(data.net_cents / 100).toFixed(2)} EUR`;
    await this.primaryPool.query('UPDATE orders SET invoice = $2 WHERE id = $1', [data.order_id, invoice]);
  }
}
