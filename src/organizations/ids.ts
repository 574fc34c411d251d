import type { IdType } from './options';

const PLAIN_INTEGER = /^[1-9]\d{0,17}$/;
const INTEGER = /^[+-]?\d{1,40}$/;
const UUID_PARTS = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/;

/**
 * For each id type, an id as Postgres prints it, or undefined for one that the column cannot hold. Such an id must
 * never reach a query, which it would fail for every job that shares it.
 */
export const SPELLINGS: Record<IdType, (id: string) => string | undefined> = {
  bigint(id) {
    if (PLAIN_INTEGER.test(id)) return id;
    if (!INTEGER.test(id.trim())) return undefined;
    const value = BigInt(id);
    return BigInt.asIntN(64, value) === value ? String(value) : undefined;
  },
  uuid: (id) => UUID_PARTS.exec(id.toLowerCase())?.slice(1).join('-'),
  text: (id) => (id.includes('\0') || !id.isWellFormed() ? undefined : id),
};
