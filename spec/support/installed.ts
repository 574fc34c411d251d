import fs from 'node:fs';
import path from 'node:path';
import { eventually } from './eventually';
import { run } from './processes';
import { checkout, type Files, tempFolder, writeFiles } from './project';

/** The timeout for a test or hook that installs. */
export const INSTALL_TIMEOUT = 420_000;

const NOT_IN_A_CLONE = new Set(['.cache', '.git', 'dist', 'node_modules']);

/** A copy of the sources. Packing builds, which in the checkout would pull dist/ from under the other specs. */
export function copyOfSources(root = checkout) {
  const folder = tempFolder();
  const filter = (source: string) => !NOT_IN_A_CLONE.has(path.relative(root, source));
  fs.cpSync(root, folder, { recursive: true, filter });
  return folder;
}

/** Installs the package from `source`, a tarball or a git URL, into a new project in `folder`. */
export async function install(source: string, folder: string) {
  writeFiles(folder, { 'package.json': { private: true } });
  await npmInstall(source, folder);
}

function npmInstall(source: string, cwd: string) {
  return run('npm', { args: ['install', '--include=dev', '--prefer-offline', '--no-audit', '--no-fund', source], cwd });
}

/** Copies a folder of examples/, and installs its packages and the packed package as its README says. */
export async function installExample(name: string) {
  await installOncePerRun();
  const folder = copyOfSources(path.join(checkout, 'examples', name));
  await npmInstall(tarball(), folder);
  return folder;
}

const tarball = () => path.join(process.env.SPEC_RUN_FOLDER!, 'pillion.tgz');

async function packAndInstall(folder: string) {
  const cwd = copyOfSources();
  fs.symlinkSync(path.join(checkout, 'node_modules'), path.join(cwd, 'node_modules'));
  const [{ filename }] = JSON.parse(await run('npm', { args: ['pack', '--json', '--silent'], cwd }));
  fs.copyFileSync(path.join(cwd, filename), tarball());
  await install(tarball(), folder);
}

/** The first spec file to ask installs, and the others wait for its outcome. */
async function installOncePerRun() {
  const folder = path.join(process.env.SPEC_RUN_FOLDER!, 'installed');
  const outcome = `${folder}.json`;
  const isFirst = await fs.promises.mkdir(folder).then(
    () => true,
    () => false,
  );
  if (isFirst) {
    const failure = await packAndInstall(folder).catch((error) => error.message);
    fs.writeFileSync(outcome, JSON.stringify({ failure }));
  }
  const { failure } = await eventually(() => JSON.parse(fs.readFileSync(outcome, 'utf8')), {
    timeout: INSTALL_TIMEOUT,
  });
  if (failure) throw new Error(failure);
  return folder;
}

/**
 * Installs what `npm pack` makes, outside the checkout and without development packages. Gives a function that makes
 * a project of `files` on that installation, with the CLI at `node_modules/.bin/pillion`.
 */
export function useInstalledPackage() {
  let installation: string;
  beforeAll(async () => {
    installation = await installOncePerRun();
  }, INSTALL_TIMEOUT);

  return (files: Files = {}) => {
    const folder = tempFolder(files);
    fs.symlinkSync(path.join(installation, 'node_modules'), path.join(folder, 'node_modules'));
    return folder;
  };
}
