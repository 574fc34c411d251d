import path from 'node:path';
import { freePort, tempFolder, usePostgres, useRedis } from '../support';
import { Examples } from './examples';
import { brokenLinks } from './markdown';

const redis = useRedis();
const postgres = usePostgres();

const block = (code: string, language = 'ts') => `\`\`\`${language}\n${code}\n\`\`\`\n`;
const examplesIn = (pages: Record<string, string>) => new Examples(tempFolder(pages), Object.keys(pages));
const runPage = (...blocks: string[]) => examplesIn({ 'a.md': blocks.join('\n') }).run('a.md', redis, postgres);

test('a type error is reported at its line, for its page alone', async () => {
  const examples = examplesIn({
    'bad.md': `# Title\n\n${block('const a = 1;\nconst b: string = a;')}`,
    'good.md': block('// a.ts\nexport const a = 1;') + block("import { a } from './a';\nawait a;"),
    'twice.md': block('// a.ts') + block('// a.ts'),
  });
  expect(await examples.problems('bad.md')).toEqual([expect.stringMatching(/^bad\.md:5: error TS2322/)]);
  expect(await examples.problems('good.md')).toEqual([]);
  expect(await examples.problems('twice.md')).toEqual([expect.stringMatching(/^twice\.md:4: .*also named a\.ts/)]);
});

test('blocks share files and servers, hidden blocks count, and a server left open is no obstacle', async () => {
  await runPage(
    block('-- schema.sql\nCREATE TABLE things AS SELECT 7 AS id', 'sql'),
    `<!--\n${block("// key.ts\nexport const key = 'found';")}-->\n`,
    block(`
      import http from 'node:http';
      import { Redis } from 'ioredis';
      import pg from 'pg';
      import { key } from './key.js';
      http.createServer().listen(${redis.port});
      const { rows } = await new pg.Pool({ connectionString: process.env.DATABASE_URL }).query('TABLE things');
      await new Redis(process.env.REDIS_URL!).set(key, rows[0].id);`),
  );
  expect(await redis.client.get('found')).toBe('7');
});

test.each([
  ['throws', "throw new Error('broken')", /a\.md:1 failed.*broken/s],
  ['leaves a rejection', "void Promise.reject(new Error('stray'))", /stray/],
  ['is a failing spec', "// a.spec.ts\ntest('sum', () => expect(1 + 1).toBe(3));", /Expected: 3/],
])('a block that %s fails', async (_, code, message) => {
  await expect(runPage(block(code))).rejects.toThrow(message);
});

test('a block reaches only the throwaway servers', async () => {
  const code = `await fetch('http://127.0.0.1:${await freePort()}')`;
  await expect(runPage(block(code))).rejects.toThrow(/may connect only to REDIS_URL/);
});

test('a link needs its file and its heading', () => {
  const folder = tempFolder({
    'a.md': '# A\n[1](b.md#the--q-flag) [2](#a) [3](https://example.com) [4](c.md) [5](b.md#none) ![6](d.png) `[7](e)`',
    'b.md': '## The `-q` flag',
  });
  expect(brokenLinks(path.join(folder, 'a.md'))).toEqual(['c.md', 'b.md#none', 'd.png']);
});
