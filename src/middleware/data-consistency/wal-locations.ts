import { isPlainObject, type Json, type JsonObject } from '../../protocol/json';

/** The payload field with the primary's WAL location at the enqueue, by database. */
export const WAL_LOCATIONS = 'wal_locations';
/** The same for the newest of the job and its dropped duplicates. Where it is present, it wins. */
export const DEDUP_WAL_LOCATIONS = 'dedup_wal_locations';

/** GitLab's name for the database, when there is only one. */
export const DATABASE_NAME = 'main';

const LOCATION = /^[\dA-F]{1,8}\/[\dA-F]{1,8}$/i;

/** The location in one of the fields above, as Postgres prints it. Anything else counts as none. */
export function locationIn(field: Json | undefined): string | undefined {
  const location = isPlainObject(field) ? field[DATABASE_NAME] : undefined;
  return typeof location === 'string' && LOCATION.test(location) ? location : undefined;
}

export function toLocations(location: string): JsonObject {
  return { [DATABASE_NAME]: location };
}

/** A location as a number of bytes, which can be compared. */
export function toOffset(location: string): bigint {
  const [high, low] = location.split('/');
  return (BigInt(`0x${high}`) << 32n) + BigInt(`0x${low}`);
}
