import type { Json, JsonObject } from '../protocol/json';
import { encodeStrictly } from '../protocol/strict-json';

/** Payload fields that never change, so that the jobs which share them also share the work of encoding them. */
export class Fields {
  private encoded: string | undefined;
  private lastExtension: { extra: JsonObject; result: Fields } | undefined;

  /** `own` adds to `base`, and has none of its names. */
  constructor(
    private readonly own: Readonly<JsonObject>,
    private readonly base?: Fields,
  ) {}

  get values(): JsonObject & { class: string } {
    return { ...this.base?.values, ...this.own } as JsonObject & { class: string };
  }

  get(name: string): Json | undefined {
    const value = this.own[name];
    return value === undefined ? this.base?.get(name) : value;
  }

  /** The JSON object without its closing brace. */
  get opening(): string {
    return (this.encoded ??= this.encode());
  }

  /** `extra` must not be changed afterwards. Passing the same object again costs nothing. */
  with(extra: Readonly<JsonObject>): Fields {
    if (this.lastExtension?.extra !== extra) this.lastExtension = { extra, result: this.extend(extra) };
    return this.lastExtension.result;
  }

  private extend(extra: Readonly<JsonObject>): Fields {
    for (const name in extra) if (this.get(name) !== undefined) return new Fields({ ...this.values, ...extra });
    return new Fields(extra, this);
  }

  private encode(): string {
    const json = encodeStrictly(this.own, this.get('class') as string, 'payload', 1);
    if (!this.base) return json.slice(0, -1);
    return json === '{}' ? this.base.opening : `${this.base.opening},${json.slice(1, -1)}`;
  }
}
