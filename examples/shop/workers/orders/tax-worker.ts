import { IterableWorker, keysetBatches, type KeysetCursor, worker } from 'pillion';

@worker({ name: 'Orders::TaxWorker', featureCategory: 'orders', urgency: 'low', idempotent: true })
export class TaxWorker extends IterableWorker {
  iterate(after: KeysetCursor | undefined, _percent: number) {
    return keysetBatches(this.databasePool, { table: 'orders', columns: ['id'], batchSize: 100, after });
  }

  async eachIteration(orders: { id: string }[], percent: number) {
    const ids = orders.map(({ id }) => id);
    await this.primaryPool.query('UPDATE orders SET tax_cents = net_cents * $2 / 100 WHERE id = ANY($1)', [
      ids,
      percent,
    ]);
  }
}
