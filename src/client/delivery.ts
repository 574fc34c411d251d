import { setTimeout as pause } from 'node:timers/promises';
import type { Connection } from '../redis/connection';
import { isOutage, LostReplyError, RedisUnavailableError } from '../redis/errors';
import type { Script, ScriptArgument } from '../redis/script';
import { Patience } from '../support/patience';

const GIVE_UP_MS = 4250;
const RETRY_PAUSE_MS = 100;

/** The attempts to get one batch to Redis. Once it has given up, it sends nothing more. */
export class Delivery {
  private lostReply = false;
  private awaitingReply = false;
  private abandoned = false;
  private lastOutage: Error | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly script: Script,
  ) {}

  get mayHaveArrived(): boolean {
    return this.lostReply || this.awaitingReply;
  }

  send(args: ScriptArgument[]): Promise<string> {
    return new Promise((resolve, reject) => {
      const patience = new Patience(GIVE_UP_MS, () => {
        this.abandoned = true;
        reject(this.lastOutage ?? new RedisUnavailableError('Redis did not answer in time.'));
        this.connection.disconnect();
      });
      this.attemptUntilAnswered(args, patience).then(resolve, reject);
    });
  }

  private async attemptUntilAnswered(args: ScriptArgument[], patience: Patience): Promise<string> {
    try {
      for (;;) {
        try {
          return await this.connection.run((redis) => {
            if (this.abandoned) throw new RedisUnavailableError('Connected too late.');
            this.awaitingReply = true;
            return this.script.run<string>(redis, args);
          });
        } catch (error) {
          this.lostReply ||= this.awaitingReply && error instanceof LostReplyError;
          this.awaitingReply = false;
          if (!isOutage(error) || this.abandoned) throw error;
          this.lastOutage = error;
          await pause(RETRY_PAUSE_MS);
        }
      }
    } finally {
      patience.cancel();
    }
  }
}
