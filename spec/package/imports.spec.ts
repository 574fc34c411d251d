import fs from 'node:fs';
import path from 'node:path';
import { checkout } from '../support';

const dist = path.join(checkout, 'dist');
const modules = fs.readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.js'));

/** Read from the build, where imports of types are gone and a lazy load looks like any other. */
function importsOf(name: string): string[] {
  const calls = fs.readFileSync(path.join(dist, name), 'utf8').matchAll(/(?:require|import)\(["'](\.[^"']+)["']\)/g);
  return [...calls].flatMap(([, relative]) => {
    const target = path.join(path.dirname(name), relative);
    return [target, `${target}.js`, `${target}/index.js`].filter((candidate) => modules.includes(candidate));
  });
}

const graph = new Map(modules.map((name) => [name, importsOf(name)]));

const importedBy = (folders: RegExp) =>
  modules.filter((name) => folders.test(name)).flatMap((name) => graph.get(name)!);

test('no module loads itself through others, even lazily', () => {
  const cycles: string[] = [];
  const seen = new Set<string>();
  const visit = (name: string, trail: string[]) => {
    if (trail.includes(name)) cycles.push([...trail.slice(trail.indexOf(name)), name].join(' -> '));
    if (seen.has(name)) return;
    seen.add(name);
    for (const imported of graph.get(name)!) visit(imported, [...trail, name]);
  };
  for (const name of modules) visit(name, []);

  expect(graph.get('pillion.js')).toContain('server/server.js');
  expect(cycles).toEqual([]);
});

test('protocol, redis and support load nothing above them', () => {
  const bottom = /^(protocol\/|redis\/|support\/|errors\.js)/;
  expect(importedBy(bottom).filter((name) => !bottom.test(name))).toEqual([]);
});

test('client and server load no middleware', () => {
  expect(importedBy(/^(client|server)\//).filter((name) => name.startsWith('middleware/'))).toEqual([]);
});
