import * as fc from 'fast-check';

/** The fields that Pillion or Sidekiq reads. */
const FIELDS =
  `jid queue retry retry_count retry_for retry_queue dead backtrace error_backtrace error_class error_message
  created_at enqueued_at failed_at retried_at at tags encrypt wrapped display_class bid __proto__ toJSON compressed
  original_job_size_bytes correlation_id meta.organization_id meta.caller_id idempotency_key wal_locations
  dedup_wal_locations pillion_crashes pillion_unknown_since pillion_awaited_replica pillion_limit concurrency_limit_resume
  concurrency_limit_buffered_at rate_limit_buffered_at organization_maintenance_mode_resume rescheduled_once`.split(
    /\s+/,
  );

const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

const VALUES = [
  ...'null true false 0 -1 2.5 -8e15 8e15 1e300 1e999 18446744073709551616 [] [[null]] {} "" "x" "\\ud800"'.split(' '),
  '"pillion:duplicate:forged"',
  '{"main":"FFFFFFFF/FFFFFFFF"}',
  '{"__proto__":{"class":1}}',
  nested(101),
];

/** The text of a job, with more fields given as JSON. They come last, and so win over those of the same name. */
export function jobWith(name: string, id: string, ...fields: string[]) {
  return `{${[`"class":"${name}","args":["${id}"],"jid":"${id}","queue":"pillion"`, ...fields].join(',')}}`;
}

/** Each field with each wrong value. */
export const WRONG_FIELDS = FIELDS.flatMap((field) => VALUES.map((value) => `"${field}":${value}`));

export const NOT_JOBS = [
  '',
  ' ',
  'null',
  '1',
  '"x"',
  '[]',
  '{}',
  '{"class":"SpecWorker"}',
  '{"class":1,"args":[]}',
  '{"args":[]',
  '\0',
  '{"class":"SpecWorker","args":"x"}',
  '{"__proto__":{"class":"SpecWorker","args":[]}}',
  nested(100_000),
  '1 99 x',
  `${'9'.repeat(400)} 1 x`,
  '\ufeff{"class":"SpecWorker","args":[]}',
]
  .map((text) => Buffer.from(text))
  .concat(Buffer.from([0xff, 0xfe, 0]), Buffer.from(jobWith('SpecWorker', '\xc3'), 'latin1'));

export const wrongFields = fc.array(fc.constantFrom(...WRONG_FIELDS), { minLength: 1, maxLength: 5 });

/** A job with a few bytes overwritten. */
export const damagedEntry = fc
  .tuple(wrongFields, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }))
  .map(([fields, damage]) => {
    const bytes = Buffer.from(jobWith('SpecWorker', 'id', ...fields));
    for (const [position, byte] of damage) bytes[position % bytes.length] = byte;
    return bytes;
  });
