import type { Connection } from '../../redis/connection';
import type { Script } from '../../redis/script';
import { encodeSteps, type Verdict } from '../../redis/step';
import type { AcknowledgementProblem } from './acknowledgement';
import type { FetchReply, Want } from './capsule';
import type { PendingCommits } from './pending-commits';
import { toRuns } from './runs';

interface Report {
  lapsed?: true;
  problems?: AcknowledgementProblem[];
  verdicts?: Record<number, Verdict | 'gone'>;
  refused?: true;
  postponed?: true;
  claimed?: string[];
  errors?: string[];
}

/** One call of `exchange.lua`: what it carries and, once that has come, its reply. */
export class Trip {
  report: Report | undefined;
  fetched: FetchReply[] = [];

  constructor(
    readonly sequence: number,
    readonly commits: PendingCommits,
    readonly wants: Want[],
  ) {}

  async make(connection: Connection, script: Script, lease: string, follows: number, overlaps: boolean): Promise<void> {
    const { done, acknowledgements, admissions } = this.commits;
    const request = JSON.stringify({
      lease,
      sequence: this.sequence,
      follows,
      overlaps,
      done,
      acknowledgements: toRuns(acknowledgements.map(({ acknowledgement }) => acknowledgement)),
      admissions: toRuns(admissions),
      wants: this.wants,
    });
    const args = [request, ...admissions.map(({ undo }) => (undo.length > 0 ? encodeSteps(undo) : ''))];
    const reply = await connection.run((redis) =>
      script.run<[Buffer, ...FetchReply[]]>(redis, args, { buffers: true }),
    );
    // Taken out, because ioredis keeps the reply until a full garbage collection, and a slice keeps its whole chunk.
    this.report = JSON.parse((reply.shift() as Buffer).toString()) as Report;
    this.fetched = reply as FetchReply[];
  }
}
