import { AggregatorRegistry } from 'prom-client';
import type { Answer } from '../../observability/endpoints';
import { finishesWithin } from '../../support/promises';
import type { Child } from './child';

// Longer than a child waits for a gauge, and well inside Prometheus's default of 10 s.
const SCRAPE_MS = 3000;

/** The metrics of all children, as those of one process. */
export class ClusterMetrics {
  /** What ended children had counted. Without it a total would fall, which Prometheus takes for a jump from 0. */
  private inherited = Promise.resolve<object[]>([]);

  constructor(private readonly children: ReadonlySet<Child>) {}

  /** A child that is too busy to answer counts with the figures that it gave last. */
  async answer(): Promise<Answer> {
    const scrapes = Array.from(this.children, (child) => child.status && child.scrape());
    await finishesWithin(SCRAPE_MS, Promise.all(scrapes.filter((scrape) => scrape !== undefined)));
    const living = Array.from(this.children, ({ metrics }) => metrics);
    const registry = AggregatorRegistry.aggregate([...living, await this.inherited]);
    return { status: 200, body: await registry.metrics(), contentType: registry.contentType };
  }

  inherit({ metrics }: Child): void {
    const totals = metrics.filter(({ type, aggregator }) => type !== 'gauge' && aggregator === 'sum');
    this.inherited = this.inherited.then((earlier) =>
      AggregatorRegistry.aggregate([earlier, totals]).getMetricsAsJSON(),
    );
  }
}
