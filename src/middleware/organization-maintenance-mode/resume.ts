import { editPayload } from '../../protocol/edit-payload';
import { writeTimestamp } from '../../protocol/timestamps';
import type { ClientMiddleware } from '../middleware';
import { RESUME_FLAG } from './keys';

/**
 * The only client middleware that a job passes on its way out of a buffer. The others saw it when it was first
 * enqueued, and now would stamp it with the wrong context or take it for a duplicate of itself.
 */
export class Resume implements ClientMiddleware {
  readonly name = 'OrganizationMaintenanceMode.Resume';

  /** The payload to enqueue: all that was buffered, byte for byte, with the flag and a new `enqueued_at`. */
  restore(buffered: string): string {
    // The old time would make the queue's latency look as long as the maintenance.
    return editPayload(buffered, { [RESUME_FLAG]: true, enqueued_at: writeTimestamp(Date.now()) });
  }
}
