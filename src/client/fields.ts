import { isPlainObject, type Json, type JsonObject } from '../protocol/json';
import { encodeStrictly } from '../protocol/strict-json';

/** Payload fields that never change, so that the jobs which share them also share the work of encoding them. */
export class Fields {
  /** Kept apart, because every job asks for it several times. */
  readonly queue: string;
  private members: string | undefined;
  private encoded: string | undefined;
  private lastExtension: { extra: JsonObject; result: Fields } | undefined;
  private lastCompletion: { defaults: JsonObject; result: Fields } | undefined;

  /** `own` adds to `base`, and has none of its names. */
  constructor(
    private readonly own: Readonly<JsonObject>,
    private readonly base?: Fields,
  ) {
    this.queue = base ? base.queue : (own.queue as string);
  }

  get values(): JsonObject & { class: string } {
    return { ...this.base?.values, ...this.own } as JsonObject & { class: string };
  }

  get(name: string): Json | undefined {
    const value = this.own[name];
    return value === undefined ? this.base?.get(name) : value;
  }

  /** A payload up to the value of `args`. */
  get opening(): string {
    // Joined, which gives one flat string, where a template gives a tree that each payload would have to walk.
    return (this.encoded ??= ['{', this.encodeMembers(), '"args":'].join(''));
  }

  /** `extra` must not be changed afterwards. Passing the same object again costs nothing. */
  with(extra: Readonly<JsonObject>): Fields {
    if (this.lastExtension?.extra !== extra) this.lastExtension = { extra, result: this.extend(extra) };
    return this.lastExtension.result;
  }

  /** The same, except that the fields which are set already stay. */
  withDefaults(defaults: Readonly<JsonObject>): Fields {
    if (this.lastCompletion?.defaults !== defaults) this.lastCompletion = { defaults, result: this.complete(defaults) };
    return this.lastCompletion.result;
  }

  private extend(extra: Readonly<JsonObject>): Fields {
    return this.hasAnyOf(extra) ? new Fields({ ...this.values, ...extra }) : new Fields(extra, this);
  }

  private complete(defaults: Readonly<JsonObject>): Fields {
    if (!this.hasAnyOf(defaults)) return new Fields(defaults, this);
    const missing = Object.entries(defaults).filter(([name]) => this.get(name) === undefined);
    return new Fields(Object.fromEntries(missing), this);
  }

  private hasAnyOf(fields: Readonly<JsonObject>): boolean {
    for (const name in fields) if (this.get(name) !== undefined) return true;
    return false;
  }

  /** Each with a comma after it. */
  private encodeMembers(): string {
    if (this.members !== undefined) return this.members;
    const own =
      encodeIfOneWord(this.own) ?? encodeStrictly(this.own, this.get('class') as string, 'payload', 1).slice(1, -1);
    return (this.members = [this.base?.encodeMembers(), own, own && ','].join(''));
  }
}

const WORD = /^\w+$/;

/** Most jobs have one field of their own, their correlation id, and the general encoder is slow to start. */
function encodeIfOneWord(fields: Readonly<JsonObject>): string | undefined {
  const names = Object.keys(fields);
  if (names.length !== 1 || !isPlainObject(fields)) return undefined;
  const name = names[0]!;
  const value = fields[name];
  return typeof value === 'string' && WORD.test(name) && WORD.test(value) ? `"${name}":"${value}"` : undefined;
}
