import type { Organizations } from '../../organizations/organizations';
import type { OrganizationRow } from '../../organizations/source';
import type { Job } from '../../server/job';
import type { Next, ServerMiddleware } from '../middleware';

/** Lets a job call `Current.organization()`. Nothing is read until it does. */
export class CurrentOrganization implements ServerMiddleware {
  readonly name = 'CurrentOrganization';
  /** By id, because `withContext` can name another organization inside a job. */
  private readonly rows = new WeakMap<Job, Map<string, Promise<OrganizationRow | null>>>();

  constructor(private readonly organizations: Organizations) {}

  appliesTo(): boolean {
    return this.organizations.isConfigured;
  }

  call(job: Job, next: Next): Promise<void> {
    job.scope.loadOrganization = this.load;
    return next();
  }

  private readonly load = (job: Job, id: string): Promise<OrganizationRow | null> => {
    const rows = this.rows.get(job) ?? new Map<string, Promise<OrganizationRow | null>>();
    this.rows.set(job, rows);
    let row = rows.get(id);
    if (!row) {
      rows.set(id, (row = this.organizations.find(id)));
      row.catch(() => rows.delete(id));
    }
    return row;
  };
}
