import { execFile, execFileSync } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { findRedis } from '../../../bin/setup/programs';
import { setUpSidekiq } from '../../../bin/setup/ruby';
import { startProcess } from '../processes';

export const SIDEKIQ_VERSIONS = ['6.5', '7.3', '8'];

export const isRedis6 = findRedis() && / v=6\./.test(execFileSync(findRedis(), ['--version'], { encoding: 'utf8' }));

/**
 * `it`, for a test that starts a Sidekiq process. One of Sidekiq 8 refuses Redis 6.2, so there the test is that it
 * does. That version's client, API and Web UI make no such check.
 */
export function itWithProcess(gemSet: string, name: string, test: () => Promise<unknown>, timeout?: number) {
  const expectRefusal = () => expect(test()).rejects.toThrow(/Redis 6\.2.*Sidekiq requires Redis 7\.0\.0/);
  const isRefused = isRedis6 && gemSet.startsWith('8');
  it(isRefused ? `is refused by Sidekiq 8 on Redis 6.2: ${name}` : name, isRefused ? expectRefusal : test, timeout);
}

export interface WebPage {
  path: string;
  status: number;
  body: string;
}

/**
 * The real Sidekiq gem, pointed at one Redis. `gemSet` is one of `SIDEKIQ_VERSIONS`, or `8-extras` for Sidekiq 8 with
 * sidekiq-cron, Active Job and OpenTelemetry (see bin/setup/ruby.js). The jobs in jobs.rb are always loaded.
 */
export class RubySidekiq {
  private installation?: ReturnType<typeof setUpSidekiq>;

  constructor(
    private readonly gemSet: string,
    private readonly redis: { url: string },
  ) {}

  /** Evaluates Ruby code, which can read `input`, and gives the value of its last expression by way of JSON. */
  async run(code: string, input?: unknown) {
    const { ruby, env } = await this.command();
    const running = promisify(execFile)(ruby, [path.join(__dirname, 'run.rb')], { env, maxBuffer: Infinity });
    running.child.stdin!.end(JSON.stringify({ code, input }));
    return JSON.parse((await running).stdout);
  }

  /** Starts a Sidekiq process, killed after the test, and waits for its heartbeat. `boot` is Ruby code to load first. */
  async start({ queues = ['default'], boot = '' } = {}) {
    const { ruby, sidekiq, env } = await this.command();
    const flags = ['-r', path.join(__dirname, 'server.rb'), '-t', '3', ...queues.flatMap((queue) => ['-q', queue])];
    const child = startProcess(ruby, { args: [sidekiq, ...flags], env: { ...env, BOOT_CODE: boot } });
    await child.waitForLog('First heartbeat sent');
    return child;
  }

  /** Renders one page of Sidekiq's Web UI. An exception in it comes back as status 500. */
  visit(page: string): Promise<WebPage> {
    return this.run('WebBrowser.new.visit(input)', page);
  }

  /** Renders every page of the Web UI that links lead to. */
  crawl(): Promise<WebPage[]> {
    return this.run('WebBrowser.new.crawl');
  }

  /** Presses the button with this `name` attribute, in the form that holds the text `within`. Gives the status. */
  press(page: string, button: string, within = ''): Promise<number> {
    return this.run('WebBrowser.new.press(*input)', [page, button, within]);
  }

  private async command() {
    const installation = await (this.installation ??= setUpSidekiq(this.gemSet));
    return { ...installation, env: { ...process.env, ...installation.env, REDIS_URL: this.redis.url } };
  }
}
