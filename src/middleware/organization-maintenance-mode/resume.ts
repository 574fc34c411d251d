import { editPayload } from '../../protocol/edit-payload';
import type { Payload } from '../../protocol/payload';
import { writeTimestamp } from '../../protocol/timestamps';
import type { ClientMiddleware } from '../middleware';
import { RESUME_FLAG } from './keys';

/**
 * The only client middleware that a job passes on its way out of a buffer. The others saw it when it was first
 * enqueued, and now would stamp it with the wrong context or take it for a duplicate of itself.
 */
export class Resume implements ClientMiddleware {
  readonly name = 'OrganizationMaintenanceMode.Resume';

  /**
   * Gives, for one batch, the payload to enqueue: all that was buffered, byte for byte, with the flag and a new
   * `enqueued_at`. The old one would make the queue's latency look as long as the maintenance.
   */
  restorer(): (buffered: string, payload: Payload) => string {
    const added = { enqueued_at: writeTimestamp(Date.now()), [RESUME_FLAG]: true };
    const ending = `,${JSON.stringify(added).slice(1)}`;
    // Jobs are buffered without the two fields, since adding them costs a fraction of what replacing them does.
    return (buffered, payload) =>
      payload.enqueued_at === undefined && payload[RESUME_FLAG] === undefined
        ? buffered.slice(0, buffered.lastIndexOf('}')) + ending
        : editPayload(buffered, added);
  }
}
