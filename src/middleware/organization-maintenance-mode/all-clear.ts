import { setTimeout as pause } from 'node:timers/promises';
import { PillionError } from '../../errors';
import type { Pillion } from '../../pillion';
import * as is from '../../settings/rules';
import { ignore } from '../../support/promises';
import { type ProcessStanding, RollCall } from './roll-call';
import { requireState } from './transitions';

const DEFAULT_TIMEOUT_SECONDS = 300;
const POLL_MS = 100;
// A process that has missed its wake-up still looks every 5 seconds.
const SILENCE_MS = 10_000;

/** How long to wait for an all-clear, and which processes to do without. */
export interface WaitOptions {
  /** In seconds. Default: 300. */
  timeout?: number;
  /** Processes that may be silent or not enforce, each as its identity, its `host:pid` or its host. */
  ignore?: readonly string[];
  /** Go on without any process that has not answered in 10 seconds. */
  ignoreSilent?: boolean;
  /** Go on without any process that does not enforce maintenance. */
  ignoreUnenforced?: boolean;
  /** Called whenever the standing of a process changes. */
  onProgress?: (processes: ProcessStanding[]) => void;
  signal?: AbortSignal;
}

export const WAIT_RULES: is.Rules<WaitOptions> = {
  timeout: is.seconds,
  ignore: is.listOf(is.text),
  ignoreSilent: is.boolean,
  ignoreUnenforced: is.boolean,
  onProgress: is.callback,
  signal: is.anyObject,
};

/** The result of a wait that has succeeded. */
export interface AllClear {
  /** The processes that hold the organization's jobs back and run none. */
  clear: string[];
  /** Those of which that is not known. */
  ignored: ProcessStanding[];
}

/** A wait that ended with no all-clear. `processes` are those that stood in the way. */
class NoAllClearError extends PillionError {
  override name = 'NoAllClearError';

  constructor(
    id: string,
    readonly processes: ProcessStanding[],
  ) {
    const reasons = processes.map(({ identity, detail }) => `${identity} ${detail}`).join('; ');
    super(`No all-clear for organization ${id}, which stays in maintenance: ${reasons || 'its row keeps changing'}.`);
  }
}

/** Resolves once every process holds the organization's jobs back, and none of them is running. */
export async function waitForAllClear(pillion: Pillion, id: string, options: WaitOptions): Promise<AllClear> {
  const { source } = pillion.organizations;
  const deadline = performance.now() + (options.timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  for (;;) {
    const version = await source.versionOf?.(id);
    await requireState(pillion, id, 'wait', 'maintenance');
    const rollCall = new RollCall(pillion.redis, id);
    try {
      const processes = await hearEveryone(pillion, id, rollCall, deadline, options);
      // Otherwise maintenance may have ended and begun again between two looks, and let in jobs that nobody counted.
      if (version === (await source.versionOf?.(id))) return summarize(processes);
    } finally {
      await rollCall.close().catch(ignore);
    }
    if (performance.now() >= deadline) throw new NoAllClearError(id, []);
  }
}

async function hearEveryone(
  pillion: Pillion,
  id: string,
  rollCall: RollCall,
  deadline: number,
  options: WaitOptions,
): Promise<ProcessStanding[]> {
  const silenceEndsAt = Math.min(performance.now() + SILENCE_MS, deadline);
  let shown: string | undefined;
  // Asked ahead, so that the first report does not call every process silent.
  await rollCall.poll();
  for (;;) {
    await pause(POLL_MS, undefined, { signal: options.signal });
    const processes = await rollCall.poll();
    const now = performance.now();
    await requireState(pillion, id, 'wait', 'maintenance');
    if (shown !== (shown = JSON.stringify(processes))) options.onProgress?.(processes);

    const inTheWay = processes.filter((process) => !mayBePassed(process, options, now >= silenceEndsAt));
    if (inTheWay.length === 0) return processes;
    // No amount of waiting makes a process enforce.
    if (now >= deadline || inTheWay.every(({ standing }) => standing === 'unenforced')) {
      throw new NoAllClearError(id, inTheWay);
    }
  }
}

function mayBePassed({ identity, standing }: ProcessStanding, options: WaitOptions, hadTimeToAnswer: boolean): boolean {
  if (standing === 'clear' || standing === 'busy') return standing === 'clear';
  const isNamed = options.ignore?.some((name) => `${identity}:`.startsWith(`${name}:`)) ?? false;
  if (standing === 'unenforced') return isNamed || Boolean(options.ignoreUnenforced);
  return hadTimeToAnswer && (isNamed || Boolean(options.ignoreSilent));
}

function summarize(processes: ProcessStanding[]): AllClear {
  return {
    clear: processes.filter(({ standing }) => standing === 'clear').map(({ identity }) => identity),
    ignored: processes.filter(({ standing }) => standing !== 'clear'),
  };
}
