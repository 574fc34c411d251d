import { isUtf8 } from 'node:buffer';
import { readMember } from '../../middleware/holds/held-jobs';
import { BUFFERED_AT } from '../../middleware/organization-maintenance-mode/keys';
import { fieldJson } from '../../protocol/edit-payload';
import { isPlainObject, type JsonObject } from '../../protocol/json';
import { readTimestamp } from '../../protocol/timestamps';
import { InvalidPayloadError, isTooIntricate, payloadProblem, TOO_INTRICATE } from '../../protocol/payload';
import { isOrganizationId, ORGANIZATION_ID } from '../../worker/context-fields';
import type { Row } from './reader';

/** Any bytes from Redis, read as far as they can be. Nothing here throws. */
export class Entry {
  readonly json: string;
  /** Empty unless the entry is a JSON object. Integers past 2^53 are rounded: `exactText` has their digits. */
  readonly fields: JsonObject = {};
  /** Why no process could run it. */
  readonly problem: string | undefined;

  constructor(readonly bytes: Buffer) {
    this.json = bytes.toString();
    if (isTooIntricate(this.json)) {
      this.problem = TOO_INTRICATE;
      return;
    }
    try {
      const parsed: unknown = JSON.parse(this.json);
      if (isPlainObject(parsed)) this.fields = parsed as JsonObject;
      this.problem = isUtf8(bytes) ? payloadProblem(parsed) : 'The entry is not valid UTF-8';
    } catch {
      this.problem = 'The entry is not valid JSON';
    }
  }

  text(name: string): string | undefined {
    const value = this.fields[name];
    return typeof value === 'string' ? value : undefined;
  }

  /** A field's JSON as it was written. Nothing where the entry nests too deep for Ruby. */
  exactText(name: string): string | undefined {
    try {
      return this.fields[name] === undefined ? undefined : fieldJson(this.json, name);
    } catch (error) {
      if (error instanceof InvalidPayloadError) return undefined;
      throw error;
    }
  }

  /** The class that a person would name: for Active Job, the wrapped one. */
  get className(): string | undefined {
    return this.text('wrapped') ?? this.text('class');
  }

  get organizationId(): string | undefined {
    const id = this.fields[ORGANIZATION_ID];
    if (isOrganizationId(id)) return String(id);
    return Number.isInteger(id) ? this.exactText(ORGANIZATION_ID) : undefined;
  }
}

/** An entry in the place where it waits. */
export class WaitingEntry extends Entry {
  /** The queue that it is in or bound for. */
  readonly queue: string;
  /** In epoch milliseconds: when it is due, when it died, or when it was held. */
  readonly at: number | undefined;

  constructor(readonly row: Row) {
    const { store, stored, score } = row;
    const member = store.hold && store.shape === 'set' ? readMember(stored) : undefined;
    super(member?.entry ?? stored);
    this.queue = store.queue ?? member?.queue ?? (this.text('queue') || 'default');
    const bufferedAt = store.shape === 'buffer' ? readTimestamp(this.fields[BUFFERED_AT]) : undefined;
    const at = member?.heldAt ?? bufferedAt ?? Number.parseFloat(score) * 1000;
    this.at = Math.abs(at) < 8.64e15 ? at : undefined;
  }

  override get organizationId(): string | undefined {
    const { hold } = this.row.store;
    return hold?.kind === 'maintenance' ? hold.name : super.organizationId;
  }
}
