import { ApplicationWorker, EventStore, worker } from 'pillion';
import { PlacedEvent } from './placed-event.js';

@worker({
  name: 'Orders::PlaceWorker',
  featureCategory: 'orders',
  urgency: 'high',
  idempotent: true,
  deduplicate: 'until_executed',
  loggableArguments: [0],
  concurrencyLimit: { limit: 1, per: ({ args }) => args[0] },
})
export class PlaceWorker extends ApplicationWorker {
  async perform(orderId: number) {
    const sql = "SELECT net_cents FROM orders WHERE id = $1 AND state = 'cart'";
    const [order] = (await this.primaryPool.query<{ net_cents: number }>(sql, [orderId])).rows;
    if (!order) return;

    // In this order, a crash in between repeats the event and does not lose it.
    await EventStore.publish(new PlacedEvent({ order_id: orderId, net_cents: order.net_cents }));
    await this.primaryPool.query("UPDATE orders SET state = 'placed' WHERE id = $1", [orderId]);
  }
}
