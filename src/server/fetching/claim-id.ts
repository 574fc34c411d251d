/** The field of a claim in its lease's in-flight record. `fetch.lua` builds the same. */
export function claimId(capsule: number, number: number, queue: string): string {
  return `${capsule}:${number}:${queue}`;
}

export function queueOfClaim(id: string): string {
  return id.split(':').slice(2).join(':');
}

export interface ClaimName {
  id: string;
  capsule: number;
  number: number;
}

/** The claims among an in-flight record's fields, newest first: the order in which to put them back. */
export function claimsAmong(fields: readonly string[]): ClaimName[] {
  return fields
    .filter((field) => !field.startsWith('+'))
    .map((id) => {
      const [capsule, number] = id.split(':', 2);
      return { id, capsule: Number(capsule), number: Number(number) };
    })
    .sort((a, b) => b.number - a.number);
}
