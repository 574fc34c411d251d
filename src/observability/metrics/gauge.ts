import { isOutage } from '../../redis/errors';
import { finishesWithin } from '../../support/promises';
import { type Declaration, Family, type Metric, type Snapshot } from './family';
import { CounterSeries, type Labels, type Sample } from './series';

// Well inside Prometheus's default of 10 s, so that a silent Redis does not cost a scrape its other metrics.
const COLLECT_MS = 2000;

export type Readings<Label extends string> = Iterable<readonly [labels: Labels<Label>, value: number]>;

export interface GaugeDeclaration<Label extends string> extends Declaration<Label> {
  /** Whether every process reads the same value, as from Redis. Processes are then merged by maximum, not by sum. */
  shared?: boolean;
  /** Called for each scrape. If it fails or takes over 2 s, the gauge is absent from that scrape. */
  collect(): Readings<Label> | Promise<Readings<Label>>;
}

export class Gauge<Label extends string> implements Metric {
  constructor(
    private readonly declaration: GaugeDeclaration<Label>,
    private readonly onError: (error: unknown) => void,
  ) {}

  async snapshot(): Promise<Snapshot> {
    const { name, help, shared } = this.declaration;
    let values: Sample[] = [];
    const reading = this.read().then(
      (samples) => (values = samples),
      (error: unknown) => {
        // An outage is in the log already, and would be there again for each gauge of each scrape.
        if (!isOutage(error)) this.onError(error);
      },
    );
    await finishesWithin(COLLECT_MS, reading);
    return { name, help, type: 'gauge', aggregator: shared ? 'max' : 'sum', values };
  }

  /** Through a family, which bounds the labels and adds up readings that have the same ones. */
  private async read(): Promise<Sample[]> {
    const family = new Family(this.declaration, 'gauge', () => new CounterSeries());
    for (const [labels, value] of await this.declaration.collect()) family.series(labels).inc(value);
    return family.snapshot().values;
  }
}
