export interface LeaseTiming {
  beatMs: number;
  /** How long a lease may be silent before it is doubted. */
  silenceMs: number;
  /** How long after that it is reclaimed. */
  graceMs: number;
  /** For how long after sending a beat a process starts jobs. Less than the two above, for clocks that drift. */
  validMs: number;
}

export function leaseTiming(livenessTimeoutSeconds: number): LeaseTiming {
  const part = (share: number) => Math.round(livenessTimeoutSeconds * 1000 * share);
  return { beatMs: Math.min(part(0.1), 10_000), silenceMs: part(0.4), graceMs: part(0.6), validMs: part(0.9) };
}
