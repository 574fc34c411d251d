import { keys } from '../../protocol/keys';
import { InvalidPayloadError, wrapInvalidEntry } from '../../protocol/payload';
import { Step } from '../../redis/step';
import { type Fate, payloadToStore } from '../fate';
import type { Job, JobSource } from '../job';
import claims from './claims.lua';
import moves from './moves.lua';
import type { Commit } from './runs';

/** How a claim ends. Its steps must include the undo of its admission. */
export type Acknowledgement = Commit;

/** A step that failed. If it was the move, the job is `kept` claimed. Positions count from 1. */
export interface AcknowledgementProblem {
  position: number;
  error: string;
  kept?: true;
}

export const TO_FRONT_OF_QUEUE = new Step(moves, 'to_front_of_queue');
const TO_DEAD = new Step(moves, 'to_set', [keys.dead, 0]);
const UNDO_AS_RECORDED = new Step(claims, 'undo_as_recorded');

export function handBack(claim: string): Acknowledgement {
  return { claim, moves: true, steps: [TO_FRONT_OF_QUEUE, UNDO_AS_RECORDED] };
}

export function buryInvalid(
  claim: string,
  { entry, queue }: Pick<JobSource, 'entry' | 'queue'>,
  error: InvalidPayloadError,
): Acknowledgement {
  return { claim, moves: true, steps: [TO_DEAD, UNDO_AS_RECORDED], payload: wrapInvalidEntry(entry, queue, error) };
}

export function acknowledgeFate(claim: string, job: Job, fate: Fate, undo: readonly Step[]): Acknowledgement {
  const move = moveFor(fate);
  const steps = job.acknowledgementSteps?.concat(undo) ?? undo;
  if (!move) return { claim, steps };
  try {
    return { claim, moves: true, steps: [move, ...steps], payload: payloadToStore(job, fate) };
  } catch (error) {
    const reason = error instanceof InvalidPayloadError ? error : new InvalidPayloadError('A kept field is not JSON');
    return { ...buryInvalid(claim, job.source, reason), steps: [TO_DEAD, ...steps] };
  }
}

function moveFor(fate: Fate): Step | undefined {
  switch (fate.kind) {
    case 'retry':
      return new Step(moves, 'to_set', [keys.retry, Math.min(fate.delaySeconds, 1e9)]);
    case 'deferred':
      return new Step(moves, 'to_set', [keys.schedule, fate.delaySeconds]);
    case 'dead':
      return TO_DEAD;
    case 'held':
      return fate.step;
    case 'returned':
    case 'reclaimed':
      return TO_FRONT_OF_QUEUE;
    default:
      return undefined;
  }
}
