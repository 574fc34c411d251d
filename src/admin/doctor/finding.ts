/** The result of one of the doctor's checks. */
export interface Finding {
  check: string;
  /** A problem loses jobs or keeps them from running. A warning may be intended. */
  status: 'ok' | 'warning' | 'problem';
  message: string;
}

export type Verdict = Omit<Finding, 'check'>;

export const ok = (message: string): Verdict => ({ status: 'ok', message });
export const warning = (message: string): Verdict => ({ status: 'warning', message });
export const problem = (message: string): Verdict => ({ status: 'problem', message });

export function orElse(verdicts: Verdict[], allWell: string): Verdict[] {
  return verdicts.length > 0 ? verdicts : [ok(allWell)];
}
