import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { watch } from 'chokidar';
import type { Logger } from 'pino';
import { describeError } from '../../errors';
import type { ServerFlags } from '../server-flags';
import { Child } from './child';

// An editor's save or a checkout changes several files, or one file several times.
const SETTLE_MS = 100;
const GRACE_SECONDS = 3;
// No data files: a job that wrote one would be interrupted, run again and write it again.
const WATCHED_FILE = /\.[cm]?[jt]sx?$|(?:^|\/)(?:config\/.+\.ya?ml|package\.json|tsconfig[^/]*\.json|\.env[^/]*)$/;
const IGNORED_FOLDER = /(?:^|\/)(?:node_modules|\.(?!env|\.(?:\/|$))[^/]+)(?:\/|$)|^(?:coverage|log|tmp)(?:\/|$)/;

/** Runs one server, and starts it afresh whenever the application changes. It loads none of the application itself. */
export class Watcher {
  private child: Child | undefined;
  private changed = Promise.withResolvers<string>();
  private isStopping = false;

  constructor(
    private readonly flags: ServerFlags,
    private readonly logger: Logger,
  ) {}

  async runUntil(stopRequested: Promise<void>): Promise<void> {
    const stopped = stopRequested.then(() => void (this.isStopping = true));
    const files = await Promise.all(this.roots().map((root) => this.watch(root)));
    while (!this.isStopping) {
      this.changed = Promise.withResolvers();
      const child = (this.child = this.spawn());
      const file = await Promise.race([this.changed.promise, stopped]);
      this.child = undefined;
      if (file !== undefined) this.logger.info(`${file} changed. Restarting`);
      await Promise.all([child.stop(), pause(SETTLE_MS)]);
    }
    await Promise.all(files.map((watcher) => watcher.close()));
  }

  quiet(): Promise<void> {
    return Promise.resolve(this.child?.tell({ kind: 'signal', signal: 'SIGTSTP' }));
  }

  logRunningJobs(): void {
    this.child?.tell({ kind: 'signal', signal: 'SIGTTIN' });
  }

  private roots(): string[] {
    const { require: workers = [], config } = this.flags;
    return [...new Set(['.', ...workers, ...(config ? [config] : [])].map((root) => path.resolve(root)))];
  }

  private async watch(root: string) {
    const watcher = watch(root, {
      ignoreInitial: true,
      ignored: (file, stats) => {
        const name = path.relative(root, file).replaceAll(path.sep, '/');
        if (name === '' || !path.resolve(file).startsWith(root)) return false;
        return IGNORED_FOLDER.test(name) || (stats?.isFile() === true && !WATCHED_FILE.test(name));
      },
    })
      .on('all', (event, file) => event.endsWith('Dir') || this.changed.resolve(path.relative('.', file)))
      .on('error', (error) => this.logger.warn(`Some files are not watched: ${describeError(error).message}`));
    await new Promise<void>((resolve) => watcher.once('ready', resolve));
    return watcher;
  }

  private spawn(): Child {
    const child = new Child({
      // Nobody wants to wait for a job that runs the code from before the change.
      flags: { timeout: 0, ...this.flags },
      title: 'pillion --watch',
      logger: this.logger,
      servesEndpoints: true,
      hasSiblings: false,
      graceSeconds: GRACE_SECONDS,
    });
    void child.ended.then((how) => {
      if (child === this.child) this.logger.warn(`The process ended with ${how}. Waiting for a change`);
    });
    return child;
  }
}
