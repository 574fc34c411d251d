import type { JsonObject } from '../protocol/json';
import { encodeStrictly } from '../protocol/strict-json';

/** Payload fields that never change, so that the jobs which share them also share the work of encoding them. */
export class Fields {
  private encoded: string | undefined;
  private lastExtension: { extra: JsonObject; result: Fields } | undefined;

  constructor(readonly values: Readonly<JsonObject & { class: string; queue: string }>) {}

  /** The JSON object without its closing brace. */
  get opening(): string {
    return (this.encoded ??= encodeStrictly(this.values, this.values.class, 'payload', 1).slice(0, -1));
  }

  /** `extra` must not be changed afterwards. Passing the same object again costs nothing. */
  with(extra: Readonly<JsonObject>): Fields {
    if (this.lastExtension?.extra !== extra)
      this.lastExtension = { extra, result: new Fields({ ...this.values, ...extra }) };
    return this.lastExtension.result;
  }
}
