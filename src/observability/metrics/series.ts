export type Labels<Name extends string = string> = Readonly<Record<Name, string>>;

/** One line of the exposition, in the shape that prom-client gives and takes. */
export interface Sample {
  labels: Record<string, string | number>;
  value: number;
  metricName?: string;
}

/** The numbers for one combination of labels. */
export interface Series {
  /** @internal */
  samples(name: string, labels: Labels): Sample[];
  /** @internal */
  reset(): void;
}

export class CounterSeries implements Series {
  private value = 0;

  inc(amount = 1): void {
    this.value += amount;
  }

  /** @internal */
  samples(_name: string, labels: Labels): Sample[] {
    return [{ labels, value: this.value }];
  }

  /** @internal */
  reset(): void {
    this.value = 0;
  }
}

export class HistogramSeries implements Series {
  /** One for each bound, and one for what lies above them all. Not cumulative. */
  private readonly counts: Float64Array;
  private sum = 0;

  /** @internal */
  constructor(private readonly bounds: readonly number[]) {
    this.counts = new Float64Array(bounds.length + 1);
  }

  observe(value: number): void {
    let bucket = 0;
    while (bucket < this.bounds.length && value > this.bounds[bucket]!) bucket++;
    this.counts[bucket]!++;
    this.sum += value;
  }

  /** @internal */
  samples(name: string, labels: Labels): Sample[] {
    let count = 0;
    const buckets = [...this.bounds, '+Inf'].map((le, bucket) => ({
      metricName: `${name}_bucket`,
      labels: { ...labels, le },
      value: (count += this.counts[bucket]!),
    }));
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels, value: this.sum },
      { metricName: `${name}_count`, labels, value: count },
    ];
  }

  /** @internal */
  reset(): void {
    this.counts.fill(0);
    this.sum = 0;
  }
}
