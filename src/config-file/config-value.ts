import { PillionError } from '../errors';
import { fillTags, PLACEHOLDER } from './tags';
import { NO_BREAK_SPACE, type ScalarNode, type TreeNode, withoutSymbolColon } from './tree';

export type PlainValue = string | number | bigint | boolean | null | PlainValue[] | { [key: string]: PlainValue };

interface Origin {
  file: string;
  tags: string[];
  env: NodeJS.ProcessEnv;
}

// Ruby's YAML spellings. A leading zero is left out, because Ruby reads it as octal.
const NULL = /^(?:|~|null)$/i;
export const TRUE = /^(?:true|yes|on)$/i;
const FALSE = /^(?:false|no|off)$/i;
const NUMBER = /^[-+]?(?:0|[1-9]\d*(?:_\d+)*)(?:\.\d+(?:e[-+]?\d+)?)?$/i;

/**
 * One value of a config file, which knows where it stands. Nothing is checked or filled in until it is read, so ERB and
 * unset variables matter only in the values that are asked for.
 */
export class ConfigValue {
  constructor(
    private readonly node: TreeNode,
    private readonly origin: Origin,
    /** The keys that lead here, such as `production.queues`. */
    private readonly path = '',
  ) {}

  get kind(): TreeNode['kind'] {
    return this.node.kind;
  }

  /** Such as `config/pillion.yml:12`. */
  get place(): string {
    return `${this.origin.file}:${this.node.line}`;
  }

  /** Whether nothing is written here, or only `~`, `null` or a variable that comes out empty. */
  get isEmpty(): boolean {
    return this.node.kind === 'scalar' && this.node.plain && NULL.test(this.fill(this.scalar('a value').text));
  }

  /** Throws an error that names the file, the line and the key. */
  fail(why: string): never {
    throw new PillionError([this.place, this.path, why].filter(Boolean).join(': '));
  }

  /**
   * A map's values by key, with `:symbol` keys as plain ones. An empty value has none. The key of a value that
   * `isForeign` stays as it is written, ERB included.
   */
  entries(isForeign?: (value: ConfigValue, key: string) => boolean): Map<string, ConfigValue> {
    const node = this.readable();
    if (this.isEmpty) return new Map();
    if (node.kind !== 'map') return this.expected('"key: value" lines');
    return new Map(
      Array.from(node.entries, ([key, value]) => {
        const unnamed = new ConfigValue(value, this.origin, this.path);
        const name = isForeign?.(unnamed, this.unmask(key)) ? this.unmask(key) : unnamed.fill(key);
        return [name, new ConfigValue(value, this.origin, this.path ? `${this.path}.${name}` : name)];
      }),
    );
  }

  /** One key's text in a map that may not be ours to read. It never fails, and leaves ERB and variables as written. */
  peek(key: string): string | undefined {
    const value = this.node.kind === 'map' ? this.node.entries.get(key) : undefined;
    if (value?.kind !== 'scalar') return undefined;
    return this.unmask(withoutSymbolColon(value));
  }

  /** Every key and text at any depth, as written. Like `peek`, it never fails. */
  peekAll(): string[] {
    return textsIn(this.node).map((text) => this.unmask(text));
  }

  /** A list's items. A lone value counts as a list of one, and an empty value as a list of none. */
  items(): ConfigValue[] {
    const node = this.readable();
    if (node.kind === 'list') return node.items.map((item) => new ConfigValue(item, this.origin, this.path));
    return this.isEmpty ? [] : [this];
  }

  /** The value as written, so `1.10` stays "1.10". A `:symbol` gives its name. */
  text(): string {
    return this.fill(withoutSymbolColon(this.scalar('text')));
  }

  number(): number {
    const text = this.fill(this.scalar('a number').text).trim();
    return NUMBER.test(text) ? Number(text.replaceAll('_', '')) : this.expected('a number');
  }

  boolean(): boolean {
    const text = this.fill(this.scalar('true or false').text).trim();
    return TRUE.test(text) || (FALSE.test(text) ? false : this.expected('true or false'));
  }

  /** The whole value as data, for values of any shape such as a job's arguments. Integers past 2^53 are bigints. */
  toPlain(): PlainValue {
    if (this.node.kind === 'list') return this.items().map((item) => item.toPlain());
    if (this.node.kind === 'map') {
      return Object.fromEntries(Array.from(this.entries(), ([key, value]) => [key, value.toPlain()]));
    }
    const text = this.text();
    if (!this.node.plain || this.node.text.startsWith(':')) return text;
    if (this.isEmpty) return null;
    if (TRUE.test(text) || FALSE.test(text)) return this.boolean();
    if (!NUMBER.test(text)) return text;
    const number = this.number();
    return text.includes('.') || Number.isSafeInteger(number) ? number : BigInt(text.replaceAll('_', ''));
  }

  private readable(): TreeNode {
    return this.node.problem ? this.fail(this.node.problem) : this.node;
  }

  private scalar(wanted: string): ScalarNode {
    const node = this.readable();
    return node.kind === 'scalar' ? node : this.expected(wanted);
  }

  private unmask(text: string): string {
    return text.replace(PLACEHOLDER, (tag, index: string) => this.origin.tags[+index] ?? tag);
  }

  private fill(text: string): string {
    return fillTags(text, this.origin.tags, this.origin.env, (why) => this.fail(why));
  }

  private expected(wanted: string): never {
    if (this.node.kind === 'scalar' && this.node.text.includes('\u00a0')) this.fail(NO_BREAK_SPACE);
    const found = this.node.kind === 'scalar' ? JSON.stringify(this.text().slice(0, 60)) : `a ${this.node.kind}`;
    return this.fail(`expected ${wanted}, found ${found}`);
  }
}

function textsIn(node: TreeNode): string[] {
  if (node.kind === 'scalar') return [node.text];
  if (node.kind === 'list') return node.items.flatMap(textsIn);
  return [...node.entries].flatMap(([key, value]) => [key, ...textsIn(value)]);
}
