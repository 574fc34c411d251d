import type { Registry } from 'prom-client';
import { PillionError, show } from '../../errors';
import type { WorkerDefinition } from '../../worker/definition';
import { type Declaration, Family, type Metric } from './family';
import { Gauge, type GaugeDeclaration } from './gauge';
import { JobLabeller, type JobLabels, type LabelledJob } from './job-labels';
import { CounterSeries, HistogramSeries } from './series';

export type Counter<Label extends string> = Family<Label, CounterSeries>;
type Histogram<Label extends string> = Family<Label, HistogramSeries>;

/**
 * The metrics of one instance. They are plain numbers, which prom-client sees only when it is scraped:
 *
 *     const skips = metrics.counter({ name: 'skips_total', help: '...', labels: JOB_LABELS });
 *     const skipsOf = metrics.perJob((labels) => skips.series(labels));
 *     skipsOf(job).inc();
 */
export class Metrics {
  private readonly declared = new Map<string, Metric>();
  private readonly labeller = new JobLabeller();
  private prometheus: Registry | undefined;

  /** @internal `loadFeatures` makes the features that have not been needed yet declare their metrics. */
  constructor(
    private readonly onError: (error: unknown) => void,
    private readonly loadFeatures: () => unknown,
  ) {}

  /** A prom-client registry of these metrics, to serve or to merge. prom-client is loaded on first use. */
  get registry(): Registry {
    if (!this.prometheus) {
      this.loadFeatures();
      this.prometheus = new (require('prom-client') as typeof import('prom-client')).Registry();
      for (const name of this.declared.keys()) this.expose(name);
    }
    return this.prometheus;
  }

  /** Declaring a name again gives the same counter, so features can share one. */
  counter<const Label extends string>(declaration: Declaration<Label>): Counter<Label> {
    const counter = this.declared.get(declaration.name) as Counter<Label> | undefined;
    return counter ?? this.declare(declaration, new Family(declaration, 'counter', () => new CounterSeries()));
  }

  /** Like `counter`. `buckets` are the upper bounds. */
  histogram<const Label extends string>(
    declaration: Declaration<Label> & { buckets: readonly number[] },
  ): Histogram<Label> {
    const histogram = this.declared.get(declaration.name) as Histogram<Label> | undefined;
    const bounds = declaration.buckets.toSorted((a, b) => a - b);
    const create = () => new HistogramSeries(bounds);
    return histogram ?? this.declare(declaration, new Family(declaration, 'histogram', create));
  }

  /** Declaring a name again replaces the gauge. */
  gauge<const Label extends string>(declaration: GaugeDeclaration<Label>): void {
    this.declare(declaration, new Gauge(declaration, this.onError));
  }

  /** Caches what `create` makes, such as a few series, for each worker and queue. Foreign names are bounded. */
  perJob<T>(create: (labels: JobLabels, worker: WorkerDefinition) => T): (job: LabelledJob) => T {
    return this.labeller.cache(create);
  }

  private declare<M extends Metric>({ name, labels }: Declaration<string>, metric: M): M {
    const invalid = [name, ...labels].find((each) => !/^[a-z_]\w*$/i.test(each));
    if (invalid !== undefined) {
      throw new PillionError(`${show(invalid)} cannot name a metric or a label. Use letters, digits and underscores.`);
    }
    const isNew = !this.declared.has(name);
    this.declared.set(name, metric);
    if (isNew) this.expose(name);
    return metric;
  }

  /** A registry asks no more of a metric than this, and its own histogram cannot be given counts. */
  private expose(name: string): void {
    const exposed = {
      name,
      get: async () => this.declared.get(name)!.snapshot(),
      reset: () => this.declared.get(name)!.reset?.(),
    };
    this.prometheus?.registerMetric(exposed as never);
  }
}
