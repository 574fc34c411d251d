import type { Connection } from '../../redis/connection';
import { isOutage } from '../../redis/errors';

/** A warning, if Redis is set to delete keys when it is full. Nothing, too, if this user may not ask. */
export async function evictionWarning(connection: Connection): Promise<string | undefined> {
  const info = await connection
    .run((redis) => redis.info('memory'))
    .catch((error: unknown) => {
      if (isOutage(error)) throw error;
      return '';
    });
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1];
  if (policy === undefined || policy === 'noeviction') return undefined;
  return `JOBS CAN BE LOST: Redis's maxmemory-policy is ${policy}, so it deletes data when full. Set it to noeviction.`;
}
