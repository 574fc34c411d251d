export const HOLD_KINDS = ['concurrency_limit', 'rate_limit', 'maintenance'] as const;
export type HoldKind = (typeof HOLD_KINDS)[number];

/** A place where jobs wait in order. `holds.lua` stores and releases them. */
export interface Hold {
  readonly kind: HoldKind;
  /** The organization's id for maintenance. For a limit, what `limitName` gives. */
  readonly name: string;
}

export const holdKeys = {
  jobs: ({ kind, name }: Hold) => `pillion:held:${kind}:${name}`,
  index: (kind: HoldKind) => `pillion:holds:${kind}`,
} as const;

/** A maintenance buffer is a list of plain payloads, so that Ruby can add to it. Other holds are sorted sets. */
export function isList({ kind }: Pick<Hold, 'kind'>): boolean {
  return kind === 'maintenance';
}

/** `<worker>`, or `<worker>/<key>` for a limit per key. The first slash always ends the worker's name. */
export function limitName(worker: string, key?: string): string {
  const escaped = worker.replaceAll(/[%/]/g, encodeURIComponent);
  return key === undefined ? escaped : `${escaped}/${key}`;
}

export function parseLimitName(name: string): { worker: string; key: string | undefined } {
  const [escaped, ...key] = name.split('/');
  return { worker: decodeURIComponent(escaped!), key: key.length > 0 ? key.join('/') : undefined };
}
