import fs from 'node:fs';
import path from 'node:path';
import { checkout, usePostgres, useRedis } from '../support';
import { Examples } from './examples';
import { brokenLinks } from './markdown';

function pagesIn(folder: string, { recursive = false } = {}) {
  const home = path.join(checkout, folder);
  const names = fs.existsSync(home) ? fs.readdirSync(home, { recursive, encoding: 'utf8' }) : [];
  return names.filter((name) => name.endsWith('.md')).map((name) => path.join(folder, name));
}

const pages = [...pagesIn('.'), ...pagesIn('docs', { recursive: true })];

const readmes = ['examples/shop/README.md', 'examples/nestjs/README.md'];

test.each([...pages, ...readmes])('the links of %s resolve', (page) => {
  expect(brokenLinks(path.join(checkout, page))).toEqual([]);
});

describe('the examples of', () => {
  const redis = useRedis();
  const postgres = usePostgres();
  let examples: Examples;

  beforeAll(() => {
    examples = new Examples(checkout, pages);
  });

  test.each(pages)(
    '%s compile and run',
    async (page) => {
      expect(await examples.problems(page)).toEqual([]);
      await examples.run(page, redis, postgres);
    },
    180_000,
  );
});
