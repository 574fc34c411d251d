const MAX_EXAMPLES = 5;

/** What the checks found: for each broken promise a count and examples, and for each exemption a count. */
export class Findings {
  readonly violations: Record<string, { count: number; examples: unknown[] }> = {};
  readonly exemptions: Record<string, number> = {};

  violation(name: string, example: unknown) {
    const found = (this.violations[name] ??= { count: 0, examples: [] });
    if (++found.count <= MAX_EXAMPLES) found.examples.push(example);
  }

  /** Counts a breach under the first reason that holds, or as a violation if none does. */
  breach(name: string, example: unknown, reasons: { hit?: boolean; presumedDead?: boolean; failover?: boolean }) {
    const reason = Object.entries(reasons).find(([, holds]) => holds)?.[0];
    if (reason) this.exemptions[`${name}: ${reason}`] = (this.exemptions[`${name}: ${reason}`] ?? 0) + 1;
    else this.violation(name, example);
  }
}
