/** A config file with its ERB tags and `${VARIABLES}` taken out, since neither is YAML. Lines keep their numbers. */
export interface MaskedSource {
  yaml: string;
  /** The source of each tag, at the index that its placeholder carries. */
  tags: string[];
  /** Lines that an ERB `if` or loop keeps, drops or repeats, each with the line that opens the block. */
  erbBlocks: Map<number, number>;
}

/** Itself an ERB tag, so that no text of the user's can be taken for one. */
export const PLACEHOLDER = /<%(\d+)%>/g;

export const ERB_REMEDY = 'Pillion does not run ERB; write ${VAR:-default} to read an environment variable';

const TAG_OR_LINE_END = /<%[^]*?(?:%>|$)|\$?\$\{[^{}\n]*\}|\n/g;
const OPENS_BLOCK = /^[ \t]*(?:if|unless|case|while|until|for|begin)\b|(?:\bdo|\{) *(?:\|[^|]*\|)?$/m;
const CLOSES_BLOCK = /^(?:end\b|\})/;
const ENDS_OWN_BLOCK = /(?:\bend|\})$/;

export function maskTags(source: string): MaskedSource {
  const tags: string[] = [];
  const erbBlocks = new Map<number, number>();
  const openBlocks: number[] = [];
  let line = 1;
  let linesInTags = 0;

  const markLine = () => {
    if (openBlocks[0] !== undefined) erbBlocks.set(line, openBlocks[0]);
  };

  const endLine = () => {
    const breaks = 1 + linesInTags;
    linesInTags = 0;
    line += breaks;
    markLine();
    return '\n'.repeat(breaks);
  };

  const followStatement = (code: string) => {
    if (CLOSES_BLOCK.test(code)) openBlocks.pop();
    else if (OPENS_BLOCK.test(code) && !ENDS_OWN_BLOCK.test(code)) openBlocks.push(line);
    markLine();
  };

  const yaml = source.replace(TAG_OR_LINE_END, (tag) => {
    if (tag === '\n') return endLine();
    if (tag.startsWith('<%') && !tag.endsWith('%>')) return tag;
    linesInTags += tag.split('\n').length - 1;
    if (tag.startsWith('<%#')) return '';
    if (!/^<%[^=%]/.test(tag)) return `<%${tags.push(tag) - 1}%>`;
    followStatement(tag.replace(/^<%-?|-?%>$/g, '').trim());
    return '';
  });
  return { yaml, tags, erbBlocks };
}

/** Puts the environment's values in place of a scalar's placeholders. They are text, and never parsed as YAML. */
export function fillTags(text: string, tags: string[], env: NodeJS.ProcessEnv, fail: (why: string) => never): string {
  if (text.includes('${')) fail('cannot read "${" here. Write ${VAR}, ${VAR:-default}, or $${...} for the text itself');
  return text.replace(PLACEHOLDER, (placeholder, index: string) => {
    const tag = tags[Number(index)] ?? placeholder;
    if (tag.startsWith('<%')) return fail(`found ERB. ${ERB_REMEDY}${suggestVariable(tag)}`);
    if (tag.startsWith('$$')) return tag.slice(1);

    const [, name, fallback] = /^\$\{([A-Za-z_]\w*)(?::-(.*))?\}$/s.exec(tag) ?? [];
    if (name === undefined)
      return fail('cannot read a variable. Write ${VAR}, ${VAR:-default}, or $${...} for the text');
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (fallback !== undefined) return value || fallback;
    return value ?? fail(`the environment variable ${name} is not set. Set it, or write \${${name}:-default}`);
  });
}

/** Translates the usual `ENV.fetch("NAME", 5)`. Only a numeric default is repeated: any other may hold a password. */
function suggestVariable(erb: string): string {
  const [, name, rest = ''] = /ENV(?:\.fetch[( ]|\[) *["'](\w+)["'](.{0,40})/.exec(erb) ?? [];
  return name ? `, here \${${name}:-${/^[^\w]*(\d+)\b/.exec(rest)?.[1] ?? 'default'}}` : '';
}
