import type { OutgoingJob } from '../../client/outgoing-job';
import { PillionError } from '../../errors';
import type { Settings } from '../../settings/settings';
import type { ClientMiddleware } from '../middleware';
import { compressArguments } from './compression';

const COMPRESS_FROM_BYTES = 100_000;
const MAX_BYTES_PER_CHARACTER = 3;

/** Arguments that are too large to enqueue. */
export class ExceedLimitError extends PillionError {
  override name = 'ExceedLimitError';
}

/** Compresses large arguments, and refuses those past the limit. */
export class SizeLimiterClient implements ClientMiddleware {
  readonly name = 'SizeLimiter';

  constructor(private readonly settings: Settings) {}

  vet(job: OutgoingJob): void {
    if (job.maxArgsBytes > this.settings.current.maxArgumentBytes) this.refuseIfTooLarge(job.argsJson, job.worker.name);
  }

  pushing(job: OutgoingJob): void {
    const { argsJson, worker } = job;
    this.refuseIfTooLarge(argsJson, worker.name);
    if (!reaches(argsJson, COMPRESS_FROM_BYTES) || job.field('compressed')) return;
    // Plain Sidekiq would hand the compressed text to `perform`.
    if (worker.options.compress ?? worker.runtime === 'pillion') {
      job.replaceArguments([compressArguments(argsJson)]);
      job.addFields({ compressed: true, original_job_size_bytes: Buffer.byteLength(argsJson) });
    }
  }

  private refuseIfTooLarge(argsJson: string, worker: string): void {
    const limit = this.settings.current.maxArgumentBytes;
    if (!reaches(argsJson, limit + 1)) return;
    throw new ExceedLimitError(
      `Cannot enqueue ${worker}: its arguments are ${Buffer.byteLength(argsJson)} bytes of JSON, and the limit ` +
        `is ${limit}. Store the data elsewhere and pass its id, or raise maxArgumentBytes.`,
    );
  }
}

/** Counts the bytes only where the length leaves a doubt. */
function reaches(text: string, bytes: number): boolean {
  return text.length * MAX_BYTES_PER_CHARACTER >= bytes && Buffer.byteLength(text) >= bytes;
}
