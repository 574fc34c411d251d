// Compiles src/ into dist/. Each Lua file becomes a JavaScript module, so that bundlers carry it along.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { bundleDashboard } = require('./bundle-dashboard');

const root = path.join(__dirname, '..');
const src = path.join(root, 'src');
const dist = path.join(root, 'dist');

function inlineLua(file) {
  const name = file.replaceAll(path.sep, '/').replace(/\.lua$/, '');
  const source = fs.readFileSync(path.join(src, file), 'utf8');
  const requires = [...source.matchAll(/require\('([^']+)'\)/g)].map(([, required]) => {
    const relative = path.posix.relative(path.posix.dirname(name), required);
    return `require('./${relative}.lua.js')`;
  });
  const target = path.join(dist, `${file}.js`);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(
    target,
    `module.exports = { name: '${name}', source: ${JSON.stringify(source)}, requires: [${requires.join(', ')}] };\n`,
  );
}

fs.rmSync(dist, { recursive: true, force: true });
const tsc = path.join(path.dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');
const { status } = spawnSync(process.execPath, [tsc, '--project', root], { stdio: 'inherit' });
for (const file of fs.readdirSync(src, { recursive: true })) {
  if (file.endsWith('.lua')) inlineLua(file);
}
bundleDashboard(src, dist);
process.exitCode = status ?? 1;
