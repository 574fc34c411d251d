import { types } from 'node:util';
import { PillionError } from '../errors';
import { isPlainObject } from '../protocol/json';
import { defined } from '../support/defined';
import { defineRemoteWorker } from '../worker/definition';
import { registry } from '../worker/registry';
import type { Client } from './client';

/** A job in the words of Sidekiq's payload. Fields that are not listed here are written as they are. */
export interface RawJob {
  class: string;
  args: readonly unknown[];
  /** Default: the queue of the declared worker with this name, else `default`. */
  queue?: string;
  /** A Date, or epoch seconds. */
  at?: Date | number;
  jid?: string;
  retry?: boolean | number;
  [field: string]: unknown;
}

export async function pushRaw(client: Client, raw: RawJob): Promise<string | null> {
  if (!isPlainObject(raw) || typeof raw.class !== 'string' || !Array.isArray(raw.args)) {
    throw new PillionError("push needs a class name and an array of arguments, as in { class: 'HardJob', args: [1] }.");
  }
  const { class: name, args, at, ...fields } = raw;
  const payloadFields = defined({ ...fields, at: types.isDate(at) ? at.getTime() / 1000 : at });
  const worker = registry.find(name) ?? defineRemoteWorker(name);
  return client.enqueue({ worker, prepare: (job) => job.adopt(payloadFields) }, args);
}
