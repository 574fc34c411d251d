import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Pool } from 'pg';
import jestConfig from '../../jest.config';
import { checkout, run, tempFolder, typeErrors, writeFiles } from '../support';
import { type Block, readPage } from './markdown';

const EXTENSIONS = { ts: 'ts', typescript: 'ts', js: 'js', javascript: 'js' };
const FILE_NAME = /^(?:\/\/|#|--) ((?:[\w-]+\/)*[\w.-]+\.\w+)\n/;

interface Example extends Block {
  file: string;
}

function examplesOf(page: string): Example[] {
  return readPage(page).blocks.flatMap((block) => {
    const extension = EXTENSIONS[block.language];
    const file = FILE_NAME.exec(block.code)?.[1] ?? (extension && `line-${block.line}.${extension}`);
    return file ? [{ ...block, file }] : [];
  });
}

function nodeArguments(file: string) {
  const confined = ['--require', path.join(__dirname, 'loopback-only.js')];
  if (!/\.(spec|test)\.\w+$/.test(file)) return [...confined, path.join(__dirname, 'run-example.js'), file];
  const config = {
    testMatch: [`<rootDir>/${file}`],
    transform: { '\\.ts$': jestConfig.transform['\\.ts$'] },
    moduleNameMapper: { '^(\\./.*)\\.js$': ['$1.js', '$1'] },
    testTimeout: jestConfig.testTimeout,
  };
  return [...confined, path.join(checkout, 'node_modules/jest/bin/jest.js'), '-i', '--config', JSON.stringify(config)];
}

/** The code blocks of some pages, laid out as one project with a folder for each page. */
export class Examples {
  readonly #pages: Map<string, Example[]>;
  readonly #project: string;
  #typeErrors?: Promise<string[]>;

  /** `pages` are relative to `root`. */
  constructor(root: string, pages: string[]) {
    this.#pages = new Map(pages.map((page) => [page, examplesOf(path.join(root, page))]));

    // Examples may import whatever this checkout has installed, so its packages are one level above the project.
    const outer = tempFolder();
    this.#project = path.join(outer, 'project');
    fs.mkdirSync(path.join(this.#project, 'node_modules'), { recursive: true });
    fs.symlinkSync(path.join(checkout, 'node_modules'), path.join(outer, 'node_modules'));
    fs.symlinkSync(checkout, path.join(this.#project, 'node_modules', 'pillion'));
    // The compiler refuses a project with no file.
    writeFiles(this.#project, { 'index.ts': '' });

    for (const [page, examples] of this.#pages) {
      const files = Object.fromEntries(examples.map(({ file, code }) => [file, code]));
      writeFiles(path.join(this.#project, page), { 'package.json': { type: 'module' }, ...files });
    }
  }

  /** What is wrong with a page's blocks before they run. One run of the compiler serves every page. */
  async problems(page: string) {
    this.#typeErrors ??= typeErrors(this.#project, {
      module: 'preserve',
      moduleDetection: 'force',
      allowImportingTsExtensions: true,
      allowJs: true,
      types: ['node', 'jest'],
    });
    const examples = this.#pages.get(page)!;
    const repeated = examples.filter((example) => examples.find(({ file }) => file === example.file) !== example);
    const isOfOtherPage = (error: string) =>
      [...this.#pages.keys()].some((other) => other !== page && error.startsWith(`${other}/`));
    return [
      ...repeated.map(({ file, line }) => `${page}:${line}: an earlier block is also named ${file}. Rename one.`),
      ...(await this.#typeErrors).filter((error) => !isOfOtherPage(error)).map((error) => this.#locate(page, error)),
    ];
  }

  /** Runs a page's blocks in order, each in a process of its own. */
  async run(page: string, redis: { url: string }, postgres: { url: string; client: Pool }) {
    const cwd = path.join(this.#project, page);
    const env = { REDIS_URL: redis.url, DATABASE_URL: postgres.url };
    for (const { file, code, line } of this.#pages.get(page)!) {
      try {
        if (file.endsWith('.sql')) await postgres.client.query(code);
        if (/\.[cm]?[jt]s$/.test(file)) await run(process.execPath, { args: nodeArguments(file), cwd, env });
      } catch (error) {
        throw new Error(`The block at ${page}:${line} failed. ${stripVTControlCharacters((error as Error).message)}`);
      }
    }
  }

  /** Turns a place in an example's file into the place on the page. */
  #locate(page: string, error: string) {
    return error.replace(/^(\S+)\((\d+),\d+\)/, (place, name: string, line: string) => {
      const example = this.#pages.get(page)!.findLast(({ file }) => name === `${page}/${file}`);
      return example ? `${page}:${example.line + Number(line)}` : place;
    });
  }
}
