import { PillionError, show } from '../../errors';
import type { Payload } from '../../protocol/payload';
import type { Settings } from '../../settings/settings';
import { isPromiseLike } from '../../support/promises';
import { isOrganizationId, ORGANIZATION_ID } from '../../worker/context-fields';
import type { WorkerDefinition } from '../../worker/definition';
import type { OrganizationOf } from '../../worker/options';
import type { Next } from '../middleware';

export function organizationFinder(worker: WorkerDefinition, settings: Settings): OrganizationOf | undefined {
  return worker.options.organizationOf ?? settings.current.organizationOf;
}

/** Writes what `organizationOf` gives into the payload, and goes on. It makes a promise only if that function does. */
export function deriveOrganization(organizationOf: OrganizationOf, payload: Payload, next: Next): PromiseLike<void> {
  const proceed = (id: unknown) => {
    if (isOrganizationId(id)) payload[ORGANIZATION_ID] = id;
    else if (id !== undefined && id !== null) {
      // The value is not shown: it is likely an argument, and this message is logged.
      throw new PillionError(
        `organizationOf gave an unusable ${typeof id} for ${show(payload.class)}. ` +
          'Return an integer, a non-empty string, or nothing.',
      );
    }
    return next();
  };
  const found = organizationOf(payload);
  return isPromiseLike(found) ? found.then(proceed) : proceed(found);
}
