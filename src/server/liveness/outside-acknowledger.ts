import { PillionError } from '../../errors';
import type { Connection } from '../../redis/connection';
import { type LuaModule, Script } from '../../redis/script';
import acknowledgeLua from '../fetching/acknowledge.lua';
import { type Acknowledgement, type AcknowledgementProblem, TO_FRONT_OF_QUEUE } from '../fetching/acknowledgement';
import { toRuns } from '../fetching/runs';

export const CHUNK = 100;

/** Hands back claims whose own process cannot. */
export class OutsideAcknowledger {
  private readonly script = new Script(acknowledgeLua);

  /** `undoModules` are those that the claims' undo steps may name. */
  constructor(
    private readonly connection: Connection,
    undoModules: readonly LuaModule[],
  ) {
    for (const module of [TO_FRONT_OF_QUEUE.module, ...undoModules]) this.script.include(module);
  }

  /** Commits all that it can, and then throws if a step failed. */
  async commit(lease: string, acknowledgements: readonly Acknowledgement[]): Promise<void> {
    let problem: AcknowledgementProblem | undefined;
    for (let at = 0; at < acknowledgements.length; at += CHUNK) {
      const reply = await this.connection.script<string>(
        this.script,
        lease,
        JSON.stringify(toRuns(acknowledgements.slice(at, at + CHUNK))),
      );
      problem ??= (JSON.parse(reply) as { problems?: AcknowledgementProblem[] }).problems?.[0];
    }
    if (problem) throw new PillionError(`A step failed while jobs of ${lease} were handed back: ${problem.error}`);
  }
}
