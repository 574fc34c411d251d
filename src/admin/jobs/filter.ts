import * as is from '../../settings/rules';
import { isOrganizationId } from '../../worker/context-fields';
import { argumentsJson } from './arguments';
import type { Entry } from './entry';
import type { Needle } from './reader';

/** A job matches if it meets every condition given. */
export interface JobFilter {
  /** The exact class, or the exact class that Active Job wraps. */
  class?: string;
  organization?: string | number | bigint;
  jid?: string;
  /** Part of `<error class>: <error message>`, in any case. */
  error?: string;
  /** Part of the payload, in any case. */
  text?: string;
}

const RULES: is.Rules<JobFilter> = {
  class: is.text,
  organization: is.rule('an integer or a non-empty string', isOrganizationId),
  jid: is.text,
  error: is.text,
  text: is.text,
};

const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;

export class Matcher {
  constructor(
    private readonly filter: JobFilter,
    private readonly maxArgumentBytes: number,
  ) {
    // A misspelt or empty condition must never widen a deletion to everything.
    is.check('The job filter', filter, RULES);
  }

  /** Text that every match holds, so that Redis can pass over the rest. A buffer's jobs need not name their owner. */
  needles(isBuffer: boolean): Needle[] {
    const { class: className, organization, jid, error, text } = this.filter;
    const exact = [jid, className, isBuffer ? undefined : organization?.toString()];
    return [...exact.flatMap((value) => needle(value, false)), ...needle(error, true), ...needle(text, true)];
  }

  matches(entry: Entry): boolean {
    const { class: className, organization, jid, error, text } = this.filter;
    return (
      (jid === undefined || entry.fields.jid === jid) &&
      (className === undefined || entry.fields.class === className || entry.className === className) &&
      (organization === undefined || entry.organizationId === String(organization)) &&
      (error === undefined || contains(errorOf(entry), error)) &&
      (text === undefined || jsonContains(entry.json, text) || this.compressedContain(entry, text))
    );
  }

  private compressedContain(entry: Entry, text: string): boolean {
    return entry.fields.compressed === true && jsonContains(argumentsJson(entry, this.maxArgumentBytes) ?? '', text);
  }
}

/** The longest run of characters that JSON writes as they are. */
function needle(value: string | undefined, folded: boolean): Needle[] {
  const [text] = value?.match(/[\w.@-]+/g)?.sort((one, other) => other.length - one.length) ?? [];
  return text ? [{ text: folded ? text.toLowerCase() : text, folded }] : [];
}

function errorOf(entry: Entry): string {
  return [entry.text('error_class'), entry.text('error_message')].filter(Boolean).join(': ');
}

function contains(whole: string, part: string): boolean {
  return whole.toLowerCase().includes(part.toLowerCase());
}

function jsonContains(json: string, part: string): boolean {
  const unescaped = () => json.replace(ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string);
  return contains(json, part) || (json.includes('\\') && contains(unescaped(), part));
}
