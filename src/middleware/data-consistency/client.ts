import type { OutgoingJob } from '../../client/outgoing-job';
import type { PostgresServer } from '../../database/postgres-server';
import type { Pillion } from '../../pillion';
import type { JsonObject } from '../../protocol/json';
import type { WorkerDefinition } from '../../worker/definition';
import type { ClientMiddleware, Next } from '../middleware';
import { LocationReader } from './location-reader';
import { readsReplicas } from './options';
import { DATABASE_NAME, toLocations, WAL_LOCATIONS } from './wal-locations';

// The insert location, because with synchronous_commit off a commit is visible before it is written.
const PRIMARY = {
  sql: 'SELECT pg_current_wal_insert_lsn()::text AS location WHERE NOT pg_is_in_recovery()',
  role: 'primary',
};

/** Records in each job how far the primary had written when it was enqueued. */
export class DataConsistencyClient implements ClientMiddleware {
  readonly name = 'DataConsistency';
  private current: { primary: PostgresServer; reader: LocationReader } | undefined;
  private last: { location: string; worker: WorkerDefinition; fields: JsonObject } | undefined;

  constructor(private readonly pillion: Pillion) {}

  appliesTo(worker: WorkerDefinition): boolean {
    return readsReplicas(worker) && this.pillion.database.isConfigured;
  }

  call(job: OutgoingJob, next: Next): unknown {
    if (job.field(WAL_LOCATIONS) !== undefined) return next();
    return this.reader.read().then((location) => {
      if (location) job.addFields(this.fieldsFor(job.worker, location));
      return next();
    });
  }

  private get reader(): LocationReader {
    const { primary } = this.pillion.database;
    if (this.current?.primary !== primary) {
      const warn = (problem: string) =>
        this.pillion.logger.warn(`Jobs are enqueued with no WAL location, and will read the primary. ${problem}`);
      this.current = { primary, reader: new LocationReader(primary, PRIMARY, warn) };
    }
    return this.current.reader;
  }

  /** The jobs of one query share the object, and so the work of encoding it. */
  private fieldsFor(worker: WorkerDefinition, location: string): JsonObject {
    if (this.last?.location !== location || this.last.worker !== worker) {
      const fields = {
        [WAL_LOCATIONS]: toLocations(location),
        wal_location_sources: { [DATABASE_NAME]: 'primary' },
        worker_data_consistency: worker.options.dataConsistency,
      };
      this.last = { location, worker, fields };
    }
    return this.last.fields;
  }
}
