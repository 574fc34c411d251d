import type { Labels, Sample, Series } from './series';

/** Past this many series of one metric, further ones are counted together, with `other` for every label. */
const MAX_SERIES = 5000;
export const OTHER = 'other';

export interface Declaration<Label extends string> {
  name: string;
  help: string;
  labels: readonly Label[];
}

/** A metric at one moment, as plain data. prom-client's `AggregatorRegistry.aggregate` merges those of processes. */
export interface Snapshot {
  name: string;
  help: string;
  type: 'counter' | 'histogram' | 'gauge';
  aggregator: 'sum' | 'max';
  values: Sample[];
}

export interface Metric {
  /** @internal */
  snapshot(): Snapshot | Promise<Snapshot>;
  /** @internal */
  reset?(): void;
}

/** A metric's series, one for each combination of labels. */
export class Family<Label extends string, S extends Series> implements Metric {
  private readonly members = new Map<string, { labels: Labels; series: S }>();

  /** @internal */
  constructor(
    private readonly declaration: Declaration<Label>,
    private readonly type: Snapshot['type'],
    private readonly create: () => S,
  ) {}

  /** Looks the labels up, so keep what it gives where jobs pass often. `Metrics.perJob` does that. */
  series(labels: Labels<Label>): S {
    let values = this.declaration.labels.map((name) => labels[name]);
    if (this.members.size >= MAX_SERIES && !this.members.has(JSON.stringify(values))) values = values.map(() => OTHER);
    const member = this.members.getOrInsertComputed(JSON.stringify(values), () => {
      const named = this.declaration.labels.map((name, index) => [name, values[index]!] as const);
      return { labels: Object.fromEntries(named), series: this.create() };
    });
    return member.series;
  }

  /** @internal */
  snapshot(): Snapshot {
    const { name, help } = this.declaration;
    // Copied, because a registry writes its default labels into what it is given.
    const values = [...this.members.values()].flatMap(({ labels, series }) => series.samples(name, { ...labels }));
    return { name, help, type: this.type, aggregator: 'sum', values };
  }

  /** @internal */
  reset(): void {
    for (const { series } of this.members.values()) series.reset();
  }
}
