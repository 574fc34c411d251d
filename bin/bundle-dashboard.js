// Bundles the dashboard's script, styles and icon into one JavaScript module. src/web/bundle.d.ts describes it.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');

const TYPES = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

function bundleDashboard(src, dist) {
  const licence = fs.readFileSync(require.resolve('uplot/LICENSE'), 'utf8');
  const { outputFiles } = buildSync({
    absWorkingDir: path.join(src, 'web', 'browser'),
    entryPoints: ['pillion.ts', 'pillion.css', 'icon.svg'],
    loader: { '.svg': 'copy' },
    footer: { js: `/*! This file includes uPlot.\n${licence}*/` },
    bundle: true,
    minify: true,
    outdir: '.',
    allowOverwrite: true,
    write: false,
  });
  const files = Object.fromEntries(
    outputFiles.map(({ path: file, text }) => [
      path.basename(file),
      { type: `${TYPES[path.extname(file)]}; charset=utf-8`, text },
    ]),
  );
  const digest = createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 12);
  fs.mkdirSync(path.join(dist, 'web'), { recursive: true });
  fs.writeFileSync(path.join(dist, 'web', 'bundle.js'), `module.exports = ${JSON.stringify({ files, digest })};\n`);
}

module.exports = { bundleDashboard };
