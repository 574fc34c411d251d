import { show } from '../../errors';
import { closestName } from '../../support/spelling';
import type { WorkerDefinition } from '../definition';
import { WORD } from '../options';
import { type Attribute, ATTRIBUTES } from './attributes';

export type Query = (worker: WorkerDefinition) => boolean;
type Fail = (why: string) => never;

const MAX_LENGTH = 100_000;
const EXCERPT_LENGTH = 40;
const NEXT_WORD = new RegExp(WORD, 'uy');
const SPACE = /\s*/y;

/**
 *     query = "*" | all { "|" all }
 *     all   = term { "&" term }
 *     term  = attribute ( "=" | "!=" ) value { "," value }
 */
export function parseQuery(text: string, fail: Fail): Query {
  if (text.length > MAX_LENGTH) fail(`the query is longer than ${MAX_LENGTH} characters. Use tags to shorten it`);
  return text.trim() === '*' ? () => true : new Parser(text, fail).query();
}

class Parser {
  private position = 0;

  constructor(
    private readonly text: string,
    private readonly fail: Fail,
  ) {
    this.advance(0);
  }

  query(): Query {
    const alternatives = this.separatedBy('|', () => this.separatedBy('&', () => this.term()));
    if (this.position < this.text.length) this.expected('",", "&", "|" or the end');
    return (worker) => alternatives.some((terms) => terms.every((term) => term(worker)));
  }

  private term(): Query {
    const attribute = ATTRIBUTES.get(this.word('an attribute', [...ATTRIBUTES.keys()])) as Attribute;
    const isNegated = this.take('!=');
    if (!isNegated && !this.take('=')) this.expected('"=" or "!="');
    const wanted = new Set<string | undefined>(this.separatedBy(',', () => this.word('a value', attribute.choices)));
    return (worker) => attribute.valuesOf(worker).some((value) => wanted.has(value)) !== isNegated;
  }

  private separatedBy<T>(separator: string, read: () => T): T[] {
    const items = [read()];
    while (this.take(separator)) items.push(read());
    return items;
  }

  private word(kind: string, choices?: readonly string[]): string {
    NEXT_WORD.lastIndex = this.position;
    const word = NEXT_WORD.exec(this.text)?.[0] ?? this.expected(kind);
    if (choices && !choices.includes(word)) {
      const meant = closestName(word, choices);
      this.refuse(`${show(word)} is not ${kind} here`, meant ? `Use '${meant}'` : `Use one of ${choices.join(', ')}`);
    }
    this.advance(word.length);
    return word;
  }

  private take(symbol: string): boolean {
    const isNext = this.text.startsWith(symbol, this.position);
    if (isNext) this.advance(symbol.length);
    return isNext;
  }

  private advance(length: number): void {
    SPACE.lastIndex = this.position + length;
    SPACE.test(this.text);
    this.position = SPACE.lastIndex;
  }

  private expected(what: string): never {
    return this.refuse(`expected ${what}`, 'A query is * alone, or such as urgency=high&tags!=a,b|worker_name=C');
  }

  /** The mark stands in the line itself, since logs and the command line give an error one line. */
  private refuse(problem: string, remedy: string): never {
    const before = Array.from(this.text.slice(0, this.position));
    const after = Array.from(this.text.slice(this.position));
    const excerpt = [...before.slice(-EXCERPT_LENGTH), '▶', ...after.slice(0, EXCERPT_LENGTH)].join('');
    return this.fail(`${problem}, at character ${before.length + 1} of "${excerpt}". ${remedy}`);
  }
}
