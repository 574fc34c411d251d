import { setTimeout as sleep } from 'node:timers/promises';
import { Pillion } from 'pillion';
import { eventually, onCleanup } from '../../support';
import { ACTIVE, INITIALIZATION, MAINTENANCE } from '../../support/organizations';
import { now } from '../app/ledger';
import { seededRandom } from '../app/random';
import { MAINTENANCE_MS, ORGANIZATIONS } from '../app/terms';
import type { Maintenance } from '../checker/history';
import { PATIENT } from './patience';

const NEXT_MOVE = { [ACTIVE]: 'start', [INITIALIZATION]: 'confirm', [MAINTENANCE]: 'finish' } as const;

/** Takes organizations into maintenance and out again, and notes when each had its all-clear. */
export class Operator {
  readonly maintenances: Maintenance[] = [];
  readonly #pillion: Pillion;
  readonly #stopped = new AbortController();
  readonly #cleared = new Set<number>();
  #rounds: Promise<unknown> = Promise.resolve();

  constructor(redis: string, database: string) {
    this.#pillion = new Pillion({ redis, database: { url: database }, organizations: true, logLevel: 'silent' });
    onCleanup(() => this.stop().finally(() => this.#pillion.close()));
  }

  async createOrganizations() {
    await this.#pillion.database.primary.query(`
      CREATE TABLE organizations (id bigint PRIMARY KEY, state smallint NOT NULL);
      INSERT INTO organizations SELECT generate_series(1, ${ORGANIZATIONS.length}), ${ACTIVE}`);
  }

  /** Resolves once each of the organizations has had an all-clear. */
  async start(seed: number) {
    this.#rounds = Promise.all(MAINTENANCE_MS.map((ms, index) => this.#tend(ORGANIZATIONS[index], ms, seed)));
    await eventually(() => this.#cleared.size === MAINTENANCE_MS.length, PATIENT);
  }

  /** Leaves every organization active. */
  async stop() {
    this.#stopped.abort();
    await this.#rounds;
  }

  async #tend(id: number, longestMs: number, seed: number) {
    const random = seededRandom(`maintenance ${seed} ${id}`);
    const { signal } = this.#stopped;
    const pause = (ms: number) => sleep(random.between(ms / 2, ms), undefined, { signal }).catch(() => {});
    while (!signal.aborted) {
      await this.#moveTo(MAINTENANCE, id);
      if (await this.#waitForAllClear(id)) {
        const clearAt = now();
        this.#cleared.add(id);
        await pause(longestMs);
        this.maintenances.push({ organization: String(id), from: clearAt, to: now() });
      }
      await this.#moveTo(ACTIVE, id);
      await pause(4000);
    }
  }

  /** An outage ends a wait with an error, and an operator then waits again. */
  #waitForAllClear(id: number) {
    const { signal } = this.#stopped;
    const wait = async () => (signal.aborted ? undefined : this.#pillion.maintenance.wait(id, { signal }));
    return eventually(wait, { ...PATIENT, timeout: Infinity });
  }

  /** A move that failed may still have happened, so the row decides what comes next. */
  #moveTo(wanted: number, id: number) {
    const { database, maintenance } = this.#pillion;
    return eventually(async () => {
      for (;;) {
        const [{ state }] = await database.primary.query('SELECT state FROM organizations WHERE id = $1', [id]);
        if (state === wanted) return;
        await maintenance[NEXT_MOVE[state]](id);
      }
    }, PATIENT);
  }
}
