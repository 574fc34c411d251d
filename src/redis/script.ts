import { createHash } from 'node:crypto';
import { Command, type Redis } from 'ioredis';

/** A chunk of Lua. Others in the same script load it with `require(name)`. */
export interface LuaModule {
  readonly name: string;
  readonly source: string;
  readonly requires?: readonly LuaModule[];
}

export type ScriptArgument = string | number | Buffer;

// Redis has no `require`. This one runs a module the first time that a call needs it.
const LOADER = `local loaders, loaded = {}, {}
local function require(name)
  if not loaded[name] then loaded[name] = (loaders[name] or error('no Lua module named ' .. name))() end
  return loaded[name]
end
`;

const COMPILE_ERROR = /^ERR Error compiling script[^:]*: user_script:/;

/** A Lua script, linked with the modules that it requires. It reloads itself after a restart or SCRIPT FLUSH. */
export class Script {
  /** Each with the source to link for it. */
  private readonly modules = new Map<LuaModule, string>();
  private linked: { source: string; sha: string } | undefined;

  constructor(private readonly body: LuaModule) {
    for (const module of body.requires ?? []) this.include(module);
  }

  /** Makes a module available that the script names only at run time. */
  include(module: LuaModule): void {
    if (this.modules.has(module)) return;
    // A middleware may describe its module anew for each job, and Redis keeps every version of a script.
    for (const { name, source } of this.modules.keys()) if (name === module.name && source === module.source) return;
    this.modules.set(module, module.source);
    this.linked = undefined;
    for (const required of module.requires ?? []) this.include(required);
  }

  /** Runs the script. With `buffers`, strings in the reply come back as bytes. */
  run<Reply>(redis: Redis, args: ScriptArgument[], { buffers = false } = {}): Promise<Reply> {
    const call = (name: 'eval' | 'evalsha') => {
      const { source, sha } = (this.linked ??= this.link());
      const script = name === 'eval' ? source : sha;
      const command = createCommand(name, [script, '0', ...args], buffers);
      const reply = redis.sendCommand(command) as Promise<Reply>;
      // It has been written or refused by now, and lives on until a full garbage collection.
      command.args = [];
      return reply;
    };
    const sendSource = () =>
      call('eval').catch(async (error: Error) => {
        if (!COMPILE_ERROR.test(error.message)) throw error;
        await this.setAsideBrokenModules(redis);
        return call('eval');
      });
    // Redis may not have a new one, and the calls behind this one must not overtake it while it is sent again.
    if (!this.linked) return sendSource();
    return call('evalsha').catch((error: Error) => {
      if (!error.message.startsWith('NOSCRIPT')) throw error;
      return sendSource();
    });
  }

  /** So that a module with a syntax error fails the steps that call it, and not every job of the process. */
  private async setAsideBrokenModules(redis: Redis): Promise<void> {
    const compile = async (module: LuaModule) => {
      try {
        await redis.eval(`local function module() ${module.source}\nend`, 0);
      } catch (error) {
        const { message } = error as Error;
        if (!COMPILE_ERROR.test(message)) throw error;
        const problem = `The Lua module ${module.name} has a syntax error in line ${message.replace(COMPILE_ERROR, '')}`;
        this.modules.set(module, `error(${JSON.stringify(problem)}, 0)`);
        this.linked = undefined;
      }
    };
    await Promise.all([...this.modules.keys()].map(compile));
  }

  private link(): { source: string; sha: string } {
    const loaders = [...this.modules]
      .sort(([a], [b]) => (a.name < b.name ? -1 : 1))
      .map(([{ name }, source]) => `loaders[${JSON.stringify(name)}] = function()\n${source}\nend\n`);
    const source = LOADER + loaders.join('') + this.body.source;
    return { source, sha: createHash('sha1').update(source).digest('hex') };
  }
}

function createCommand(name: string, args: ScriptArgument[], buffers: boolean): Command {
  const options = { replyEncoding: buffers ? null : 'utf8' } as const;
  if (args.some((argument) => typeof argument === 'object')) return new Command(name, args, options);
  // Text goes past the constructor, which is slow to flatten a long list.
  return Object.assign(new Command(name, [], options), { args: args.map(String) });
}
