import { isAlias, isMap, isScalar, LineCounter, parseDocument, type ParsedNode, type YAMLMap } from 'yaml';
import { PillionError } from '../errors';
import { ERB_REMEDY, type MaskedSource, PLACEHOLDER } from './tags';

const MAX_DEPTH = 100;
const MAX_VALUES = 1_000_000;

const QUOTE_STARS = 'Quote text that starts with "*" or "@"';

// Text from a web page or a word processor looks right, and YAML reads it as something else.
export const NO_BREAK_SPACE = 'found a no-break space. Replace it with a plain one';
const CURLY_QUOTES = 'found curly quotes. Replace them with straight ones';

export interface ScalarNode {
  kind: 'scalar';
  text: string;
  /** Unquoted, and so free to be a number, a boolean, null or a Ruby symbol. */
  plain: boolean;
}

/** YAML with its aliases and merge keys resolved. */
export type TreeNode = (
  ScalarNode | { kind: 'list'; items: TreeNode[] } | { kind: 'map'; entries: Map<string, TreeNode> }
) & {
  line: number;
  /** Why this cannot be read. It is raised only on reading, so that keys meant for Ruby may hold anything. */
  problem?: string | undefined;
};

/** `:name` is Ruby's symbol for `name`; `::Name` is a class. */
export function withoutSymbolColon({ text, plain }: ScalarNode): string {
  return plain ? text.replace(/^:(?=[^:])/, '') : text;
}

export function parseTree(file: string, source: MaskedSource): TreeNode {
  return new TreeBuilder(file, source).parse();
}

function findLookalike(unquoted: string): string | undefined {
  if (/^-?\u00a0|\u00a0$/.test(unquoted)) return NO_BREAK_SPACE;
  return /^[‘“„][^‘“”]*[’”“]$/.test(unquoted) ? CURLY_QUOTES : undefined;
}

class TreeBuilder {
  private readonly lines = new LineCounter();
  private readonly anchors = new Map<string, { node: TreeNode; values: number }>();
  private values = 0;

  constructor(
    private readonly file: string,
    private readonly source: MaskedSource,
  ) {}

  parse(): TreeNode {
    const { contents, errors } = parseDocument(this.source.yaml, {
      schema: 'failsafe',
      lineCounter: this.lines,
      prettyErrors: false,
      uniqueKeys: false,
    });
    const [error] = errors;
    if (!error) return this.build(contents, 1, 0);

    const { line } = this.lines.linePos(error.pos[0]);
    if (error.code === 'MULTIPLE_DOCS') this.fail(line, 'a second YAML document starts here. Remove the "---"');
    const text = this.source.yaml.split('\n')[line - 1] ?? '';
    if (/(?:^|[-:, ])\u00a0/.test(text)) this.fail(line, NO_BREAK_SPACE);
    if (this.hasErb(text)) this.fail(line, `found ERB that writes YAML of its own. ${ERB_REMEDY}`);
    return this.fail(line, `invalid YAML: ${error.message}${/: +[*@]/.test(text) ? `. ${QUOTE_STARS}` : ''}`);
  }

  /** `line` is that of the value's key or dash, where a reader would look for a map or a list. */
  private build(yaml: ParsedNode | null, line: number, depth: number): TreeNode {
    if (depth > MAX_DEPTH) this.fail(line, `nested more than ${MAX_DEPTH} levels deep`);
    const valuesBefore = this.values;
    this.count(1, line);

    if (!yaml) return this.guard({ kind: 'scalar', text: '', plain: true, line }, line);
    if (isAlias(yaml)) return this.guard(this.follow(yaml.source, line), line);

    let node: TreeNode;
    if (isScalar(yaml)) {
      const plain = yaml.type === 'PLAIN' && yaml.tag !== 'tag:yaml.org,2002:str';
      const problem = plain ? findLookalike(yaml.source) : undefined;
      node = this.guard({ kind: 'scalar', text: yaml.source, plain, line: this.lineOf(yaml), problem }, line);
    } else if (isMap(yaml)) {
      node = { kind: 'map', entries: this.buildEntries(yaml, depth + 1), line };
    } else {
      node = { kind: 'list', items: yaml.items.map((item) => this.build(item, this.lineOf(item), depth + 1)), line };
    }
    if (yaml.anchor) this.anchors.set(yaml.anchor, { node, values: this.values - valuesBefore });
    return node;
  }

  private buildEntries(map: YAMLMap.Parsed, depth: number): Map<string, TreeNode> {
    const entries = new Map<string, TreeNode>();
    const ownLines = new Map<string, number>();
    for (const pair of map.items) {
      const line = this.lineOf(pair.key);
      const key = this.build(pair.key, line, depth);
      if (key.kind !== 'scalar') this.fail(line, 'a key must be a name, not a list or a map');
      // Nobody would ask for such a key, so this cannot wait until it is read.
      const lookalike = key.plain && findLookalike(key.text);
      if (lookalike) this.fail(line, lookalike);
      const name = withoutSymbolColon(key);
      const value = this.build(pair.value, line, depth);
      if (name === '<<') {
        this.merge(entries, value, line);
        continue;
      }
      const earlier = ownLines.get(name);
      const problem = value.problem ?? (earlier ? `also set on line ${earlier}. Keep one of them` : undefined);
      entries.set(name, { ...value, problem });
      ownLines.set(name, value.line);
    }
    return entries;
  }

  /** As Ruby's Psych does, and unlike the YAML standard, it overwrites the keys that stand above it. */
  private merge(into: Map<string, TreeNode>, value: TreeNode, line: number): void {
    for (const from of value.kind === 'list' ? value.items.toReversed() : [value]) {
      if (from.kind !== 'map') this.fail(line, '"<<" merges maps only, as in "<<: *defaults"');
      for (const [name, node] of from.entries) into.set(name, this.guard(node, line));
    }
  }

  private follow(alias: string, line: number): TreeNode {
    const anchor = this.anchors.get(alias);
    if (!anchor) this.fail(line, `*${alias} refers to no complete &${alias} above it. ${QUOTE_STARS}`);
    this.count(anchor.values, line);
    return anchor.node;
  }

  private guard(node: TreeNode, line: number): TreeNode {
    const opening = this.source.erbBlocks.get(line) ?? this.source.erbBlocks.get(node.line);
    if (opening === undefined) return node;
    return { ...node, problem: `depends on the ERB block that starts on line ${opening}. ${ERB_REMEDY}` };
  }

  private count(values: number, line: number): void {
    this.values += values;
    if (this.values > MAX_VALUES) this.fail(line, `aliases expand to more than ${MAX_VALUES} values`);
  }

  private hasErb(text: string): boolean {
    return [...text.matchAll(PLACEHOLDER)].some(([, index]) => this.source.tags[Number(index)]?.startsWith('<%'));
  }

  private lineOf(yaml: ParsedNode): number {
    return this.lines.linePos(yaml.range[0]).line;
  }

  private fail(line: number, why: string): never {
    throw new PillionError(`${this.file}:${line}: ${why}`);
  }
}
