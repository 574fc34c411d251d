import fs from 'node:fs';
import path from 'node:path';
import { findPostgres, findRedis } from '../../bin/setup/programs';
import { forgetOutsideServers, provideServers } from '../../bin/setup/servers';
import { installSystemPackages } from '../../bin/setup/system-packages';
import { tempFolder } from '../support';

function folderOfPrograms(...names: string[]) {
  const folder = tempFolder(Object.fromEntries(names.map((name) => [name, ''])));
  for (const name of names) fs.chmodSync(path.join(folder, name), 0o755);
  return folder;
}

describe('finding programs', () => {
  test('takes Redis before Valkey, and TEST_REDIS_SERVER before both', () => {
    const PATH = folderOfPrograms('redis-server', 'valkey-server');
    expect(findRedis({ PATH })).toBe(`${PATH}/redis-server`);
    expect(findRedis({ PATH, TEST_REDIS_SERVER: 'valkey-server' })).toBe(`${PATH}/valkey-server`);
    expect(findRedis({ TEST_REDIS_SERVER: `${PATH}/valkey-server` })).toBe(`${PATH}/valkey-server`);
    expect(findRedis({ PATH: tempFolder() })).toBeUndefined();
  });

  test('refuses a TEST_REDIS_SERVER that is no program, rather than test another server', () => {
    const env = { PATH: folderOfPrograms('redis-server'), TEST_REDIS_SERVER: tempFolder() };
    expect(() => findRedis(env)).toThrow(/TEST_REDIS_SERVER is ".+", which is not a program/);
  });

  test("takes the newest whole PostgreSQL from Debian's folders", () => {
    const server = (version) => ['postgres', 'initdb', 'pg_basebackup'].map((name) => `${version}/bin/${name}`);
    const home = folderOfPrograms(...server('9.6'), ...server('15'), '17/bin/pg_basebackup');
    expect(findPostgres({}, [home])).toBe(`${home}/15/bin`);
    expect(findPostgres({}, [`${home}/none`])).toBeUndefined();
  });
});

describe('the source of the servers', () => {
  async function stepsTaken({ local, hasDocker = false, installs = true }) {
    const steps: string[] = [];
    await provideServers({
      servers: ['Redis', 'PostgreSQL'].map((name) => ({ name, find: () => local.includes(name) })),
      docker: async () => steps.push('look for Docker') && hasDocker,
      install: async (missing) => {
        const names = missing.map(({ name }) => name);
        steps.push(`install ${names.join()}`);
        if (installs) local.push(...names);
      },
    });
    return steps;
  }

  test('is this machine, if it has both', async () => {
    expect(await stepsTaken({ local: ['Redis', 'PostgreSQL'], hasDocker: true })).toEqual([]);
  });

  test('is Docker next', async () => {
    expect(await stepsTaken({ local: [], hasDocker: true })).toEqual(['look for Docker']);
  });

  test('is the package manager last, for what is missing alone', async () => {
    expect(await stepsTaken({ local: ['Redis'] })).toEqual(['look for Docker', 'install PostgreSQL']);
  });

  test('is checked after installing', async () => {
    await expect(stepsTaken({ local: [], installs: false })).rejects.toThrow(/Redis was installed, but/);
  });
});

describe('installing', () => {
  function install({ isRoot = false, isTerminal = false, answer = false, manager = 'apt-get', succeeds = true }) {
    const machine = {
      isRoot,
      isTerminal,
      has: (program) => program === manager,
      confirm: jest.fn(async () => answer),
      say: jest.fn(),
      run: jest.fn(() => succeeds),
    };
    const redis = { name: 'Redis', packages: { 'apt-get': 'redis-server', brew: 'redis' } };
    return { ...machine, done: installSystemPackages([redis], machine) };
  }

  test.each([true, false])('on a terminal asks first, and takes no for an answer (root: %s)', async (isRoot) => {
    const { done, confirm, run } = install({ isRoot, isTerminal: true });
    await expect(done).rejects.toThrow(/Run this, then try again/);
    expect(confirm).toHaveBeenCalledWith(expect.stringContaining('redis-server'));
    expect(run).not.toHaveBeenCalled();
  });

  test('on a terminal runs the command that was agreed to', async () => {
    const { done, confirm, run } = install({ isTerminal: true, answer: true });
    await done;
    const [[command]] = run.mock.calls;
    expect(command).toMatch(/^sudo apt-get update && sudo .*apt-get install .* redis-server$/);
    expect(confirm).toHaveBeenCalledWith(expect.stringContaining(command));
  });

  test('as root with no terminal says so and goes ahead', async () => {
    const { done, say, run } = install({ isRoot: true });
    await done;
    expect(say).toHaveBeenCalledWith(expect.stringContaining('as root with no terminal'));
    expect(run).toHaveBeenCalledWith(expect.stringMatching(/^apt-get update && /));
  });

  test.each([
    ['apt-get', /\n {2}sudo apt-get update && sudo .* redis-server\n/],
    ['brew', /\n {2}brew install redis\n/],
  ])('otherwise only prints the command for %s', async (manager, command) => {
    const { done, run } = install({ manager });
    await expect(done).rejects.toThrow(command);
    expect(run).not.toHaveBeenCalled();
  });

  test('reports a failure, and a machine with no known package manager', async () => {
    await expect(install({ isRoot: true, succeeds: false }).done).rejects.toThrow(/installation failed/);
    await expect(install({ manager: 'other' }).done).rejects.toThrow(/Redis\. Install what is missing/);
  });
});

test('variables that name outside servers are dropped', () => {
  const kept = { PATH: '/bin', TEST_REDIS_SERVER: 'valkey-server' };
  const env = { ...kept, REDIS_URL: 'a', REDIS_PROVIDER: 'b', DATABASE_URL: 'c', PGHOST: 'd' };
  forgetOutsideServers(env);
  expect(env).toEqual(kept);
});
