/** The keys of leases. `leases.lua` and `claims.lua` build the same. */
export const leaseKeys = {
  all: 'pillion:leases',
  state: (lease: string) => `pillion:lease:${lease}`,
  inFlight: (lease: string) => `pillion:inflight:${lease}`,
} as const;

/** The process that a lease belongs to. */
export function identityOfLease(lease: string): string {
  return lease.slice(0, lease.lastIndexOf(':'));
}
