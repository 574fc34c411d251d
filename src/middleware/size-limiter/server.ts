import type { Job } from '../../server/job';
import type { Settings } from '../../settings/settings';
import type { ServerMiddleware } from '../middleware';
import { decompressArguments } from './compression';

/** Decompresses arguments in memory. A job that is retried, deferred or held is stored compressed, as it came. */
export class SizeLimiterServer implements ServerMiddleware {
  readonly name = 'SizeLimiter';

  constructor(private readonly settings: Settings) {}

  received(job: Job): void {
    const { payload } = job;
    if (payload.compressed !== true) return;
    job.addLogFields({ args: ['[COMPRESSED]'] });
    payload.args = decompressArguments(payload, this.settings.current.maxArgumentBytes);
    delete payload.compressed;
    delete payload.original_job_size_bytes;
  }
}
