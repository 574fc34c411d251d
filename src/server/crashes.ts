import { PillionError } from '../errors';
import type { Payload } from '../protocol/payload';

/** The payload field that counts the crashes which a job was recovered from. */
export const CRASHES = 'pillion_crashes';
/** From this count on the job runs alone, and only a crash while it is alone counts further. */
export const SUSPECT = 2;
export const GUILTY = 3;

export function crashesOf(payload: Payload): number {
  const crashes = payload[CRASHES];
  return Number.isInteger(crashes) ? Math.max(crashes as number, 0) : 0;
}

export class ProcessCrashedError extends PillionError {
  override name = 'ProcessCrashedError';

  constructor() {
    super(
      'Three processes died with this job claimed, the last while it ran alone. Look for exit calls and memory use.',
    );
  }
}
