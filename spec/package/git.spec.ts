import { run, tempFolder, useRedis } from '../support';
import { copyOfSources, install, INSTALL_TIMEOUT } from '../support/installed';
import { enqueue, greetings, SCRIPTS, WORKERS } from './application';

const redis = useRedis();

async function commitSources() {
  const cwd = copyOfSources();
  const settings = ['-c', 'user.name=Spec', '-c', 'user.email=spec@example.com', '-c', 'commit.gpgsign=false'];
  for (const command of ['init', 'add .', 'commit -m Sources']) {
    await run('git', { args: [...settings, ...command.split(' ')], cwd });
  }
  return `git+file://${cwd}`;
}

test(
  'an install from a git URL builds the package, which then runs by require and by import',
  async () => {
    const project = tempFolder({ 'workers.ts': WORKERS, ...SCRIPTS });
    await install(await commitSources(), project);

    const jids = [
      await enqueue(project, redis.url, 'enqueue.cjs', 'require'),
      await enqueue(project, redis.url, 'enqueue.mjs', 'import'),
    ];
    expect(await greetings(project, redis.url, jids)).toEqual(['Hello, require', 'Hello, import']);
  },
  INSTALL_TIMEOUT,
);
