const MAX_EXAMPLES = 5;

/** All that exempts a breach. */
export const REASONS = {
  hit: 'claimed by a process that was hit',
  presumedDead: 'already started on a process presumed dead',
  failover: 'a write had not reached the promoted replica',
};

type Reason = keyof typeof REASONS;

/** What the checks found: for each broken promise a count and examples, and for each exemption a count. */
export class Findings {
  readonly violations: Record<string, { count: number; examples: unknown[] }> = {};
  readonly exemptions: Record<string, number> = {};

  violation(name: string, example: unknown) {
    const found = (this.violations[name] ??= { count: 0, examples: [] });
    if (++found.count <= MAX_EXAMPLES) found.examples.push(example);
  }

  /** Counts a breach under the first reason that holds, or as a violation if none does. */
  breach(name: string, example: unknown, reasons: Partial<Record<Reason, boolean>>) {
    const reason = Object.entries(reasons).find(([, holds]) => holds)?.[0];
    if (reason) this.exemptions[`${name}: ${reason}`] = (this.exemptions[`${name}: ${reason}`] ?? 0) + 1;
    else this.violation(name, example);
  }
}
