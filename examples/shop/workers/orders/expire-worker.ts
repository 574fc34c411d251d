import { CronjobWorker, worker } from 'pillion';

@worker({
  name: 'Orders::ExpireWorker',
  featureCategory: 'orders',
  urgency: 'low',
  idempotent: true,
  cron: '0 3 * * *',
})
export class ExpireWorker extends CronjobWorker {
  async perform() {
    await this.primaryPool.query(
      "UPDATE orders SET state = 'expired' WHERE state = 'cart' AND created_at < now() - interval '30 days'",
    );
  }
}
