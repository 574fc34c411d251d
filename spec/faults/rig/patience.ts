/** For `eventually`. Faults pile up, and the machine may be busy, so only a wait this long counts as stuck. */
export const PATIENT = { timeout: 120_000, interval: 50 };
