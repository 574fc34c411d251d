import fs from 'node:fs';
import path from 'node:path';
import MarkdownIt from 'markdown-it';

// HTML is left as text, so a block inside an HTML comment, which readers do not see, counts like any other.
const parser = new MarkdownIt();

export interface Block {
  language: string;
  code: string;
  /** The line of the opening fence. */
  line: number;
}

/** GitHub's anchors: a repeated heading gets a number. */
function anchorsOf(headings: string[]) {
  const slugs = headings.map((text) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

export function readPage(file: string) {
  const tokens = parser.parse(fs.readFileSync(file, 'utf8'), {});
  const blocks: Block[] = tokens
    .filter(({ type }) => type === 'fence')
    .map(({ info, content, map }) => ({ language: info.trim().split(' ')[0]!, code: content, line: map![0] + 1 }));
  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []);
  const headings = tokens
    .filter((_, index) => tokens[index - 1]?.type === 'heading_open')
    .map(({ children }) => children!.map(({ content }) => content).join(''));
  return { blocks, links, anchors: anchorsOf(headings) };
}

/** The relative links of a page that lead to no file, or to no heading. */
export function brokenLinks(page: string) {
  return readPage(page).links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [name, anchor] = decodeURI(link).split('#');
    const target = name ? path.resolve(path.dirname(page), name) : page;
    if (!fs.existsSync(target)) return true;
    return Boolean(anchor) && target.endsWith('.md') && !readPage(target).anchors.includes(anchor!);
  });
}
