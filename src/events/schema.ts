import type { Ajv, ErrorObject } from 'ajv';
import { PillionError } from '../errors';

/** Says what is wrong with the data, if anything. It quotes no value, since the message ends up in logs. */
export type Validator = (data: unknown) => string | undefined;

let shared: Ajv | undefined;

export function compileSchema(schema: object): Validator {
  const validate = (shared ??= createAjv()).compile(schema);
  if ('$async' in validate) throw new PillionError('events are validated at once, so remove $async');
  return (data) => (validate(data) ? undefined : validate.errors!.map(explain).join(', and '));
}

function createAjv(): Ajv {
  // Loaded only now, so that an application with no events does not pay for it.
  const { Ajv } = require('ajv') as typeof import('ajv');
  const addFormats = require('ajv-formats') as (ajv: Ajv) => Ajv;
  // A misspelt keyword is still refused. The other strict checks object to schemas that Ruby's validators accept.
  return addFormats(new Ajv({ strictTypes: false, strictTuples: false, addUsedSchema: false, ownProperties: true }));
}

function explain({ instancePath, message, params }: ErrorObject): string {
  const detail: unknown = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `data${instancePath} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}
