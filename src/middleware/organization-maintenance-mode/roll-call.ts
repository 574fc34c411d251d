import { PillionError } from '../../errors';
import { randomHex } from '../../protocol/jid';
import { type Connection, replies } from '../../redis/connection';
import { Script } from '../../redis/script';
import { identityOfLease } from '../../server/liveness/keys';
import { readInfo } from '../../server/presence/processes';
import { HEARTBEAT_FLAG, maintenanceKeys } from './keys';
import rollCallLua from './roll-call.lua';

const script = new Script(rollCallLua);

/** How long a roll call outlives an asker that has died. */
export const ROLL_CALL_SECONDS = 60;

/** What a process writes, Pillion's or Ruby's. */
export interface Answer {
  /** As that process read it. Null if it found no row. */
  state: string | null;
  enforced: boolean;
  /** The organization's jobs that may be past the check, and the names of a few. */
  running: number;
  jobs: string[];
}

export interface ProcessStanding {
  identity: string;
  standing: 'clear' | 'busy' | 'silent' | 'unenforced';
  /** The reason in words. */
  detail: string;
}

type Reply = [
  opened: number,
  answers: string[],
  leases: string[],
  ruby: string[],
  listed: [string, string][],
  exiting: string[],
];

export function organizationOfRollCall(rollCall: string): string {
  return rollCall.slice(rollCall.indexOf(':') + 1);
}

/** One question to every process: do you hold this organization's jobs back, and is any still running? */
export class RollCall {
  private readonly name: string;
  private isOpen = false;

  constructor(
    private readonly redis: Connection,
    private readonly id: string,
  ) {
    this.name = `${randomHex(16)}:${id}`;
  }

  /** Asks, or goes on asking, and gives the standing of every process that exists now. */
  async poll(): Promise<ProcessStanding[]> {
    const args = [this.name, ROLL_CALL_SECONDS, maintenanceKeys.exiting(this.id)];
    const [opened, fields, leases, ruby, listed, exiting] = await this.redis.script<Reply>(script, ...args);
    if (opened && this.isOpen) {
      throw new PillionError('Redis lost the roll call, and may have lost track of processes too. Wait again.');
    }
    this.isOpen = true;
    const answers = new Map<string, Answer>();
    for (let at = 0; at < fields.length; at += 2) answers.set(fields[at]!, JSON.parse(fields[at + 1]!) as Answer);
    const infos = new Map(listed);
    // A lease outlasts the heartbeat of a process whose event loop is blocked, and comes before a starting one's.
    const identities = new Set([...leases.map(identityOfLease), ...ruby, ...infos.keys(), ...exiting]);
    return [...identities].sort().map((identity) => {
      if (exiting.includes(identity)) return { identity, ...EXITING };
      const answer = answers.get(identity);
      const info = ruby.includes(identity) ? undefined : infos.get(identity);
      return { identity, ...(answer ? judgeAnswer(answer) : judgeSilence(info)) };
    });
  }

  async close(): Promise<void> {
    await this.redis.run((redis) =>
      replies(redis.multi().zrem(maintenanceKeys.rollCalls, this.name).del(maintenanceKeys.answers(this.name))),
    );
  }
}

type Judgement = Omit<ProcessStanding, 'identity'>;

const EXITING: Judgement = { standing: 'busy', detail: 'has handed back a running job, and may not have exited yet' };

function judgeAnswer({ state, enforced, running, jobs }: Answer): Judgement {
  if (!enforced) return unenforced('its enforcement flag is off');
  if (state !== 'maintenance')
    return unenforced(`its database ${state ? `gives the state ${state}` : 'has no such row'}`);
  if (running === 0) return { standing: 'clear', detail: 'is clear' };
  return {
    standing: 'busy',
    detail: `still runs ${jobs.join(', ')}${running > jobs.length ? ` (${running} in all)` : ''}`,
  };
}

/** `info` is from the process's heartbeat. */
function judgeSilence(info: string | undefined): Judgement {
  const said = info === undefined ? undefined : readInfo(info).info;
  if (!said || said[HEARTBEAT_FLAG]) return { standing: 'silent', detail: 'is silent' };
  return unenforced(said.pillion ? 'it has no organizations option' : 'it is Ruby without the maintenance middleware');
}

function unenforced(reason: string): Judgement {
  return { standing: 'unenforced', detail: `does not enforce: ${reason}` };
}
