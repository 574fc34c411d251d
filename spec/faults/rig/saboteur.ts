import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../app/ledger';
import { seededRandom } from '../app/random';
import type { FaultRecord } from '../checker/history';
import { type Fault, FAULTS, type Stage } from './faults';
import type { WorkerHost } from './hosts';
import type { Network } from './network';

interface Target {
  name: string;
  network: Network;
}

/** Deals out faults in seeded rounds, without waiting for one to end before the next begins. */
export class Saboteur {
  readonly records: FaultRecord[] = [];
  dealt = 0;
  /** For each part of each target, the last fault that is running or waiting there. */
  readonly #busy = new Map<string, Promise<void>>();
  /** The last round's faults that last until a process is presumed dead. */
  readonly #long: Promise<void>[] = [];
  readonly #failures: unknown[] = [];

  constructor(
    private readonly seed: number,
    private readonly stage: Stage,
    private readonly hosts: WorkerHost[],
    private readonly producer: Target,
  ) {}

  /** Begins every kind of fault, each as often as its `count` says. */
  async playRound(gapMs: number) {
    // They outlast a round. Piled up, they would leave no process in contact with Redis to presume anything.
    await Promise.all(this.#long.splice(0));
    const names = Object.entries(FAULTS).flatMap(([name, { count }]) => Array<string>(count).fill(name));
    const order: string[] = seededRandom(`round ${this.seed} ${this.dealt}`).shuffled(names);
    // Those that last until a process is presumed dead go first, to overlap with the rest.
    const isLong = (name: string) => Number(FAULTS[name].part === 'host');
    for (const name of order.sort((a, b) => isLong(b) - isLong(a))) {
      const over = this.#deal(name);
      if (isLong(name)) this.#long.push(over);
      await sleep(gapMs);
      if (this.#failures.length > 0) return this.finish();
    }
  }

  /** Whether this many faults have taken effect, and one of each kind. */
  hasInjected(count: number) {
    const names = this.records.filter(({ tookEffect }) => tookEffect).map(({ name }) => name);
    return names.length >= count && Object.keys(FAULTS).every((name) => names.includes(name));
  }

  /** Waits until every fault is over. */
  async finish() {
    await Promise.all(this.#busy.values());
    if (this.#failures.length > 0) throw this.#failures[0];
  }

  #deal(name: string) {
    const { part } = FAULTS[name];
    const random = seededRandom(`fault ${this.seed} ${this.dealt++}`);
    const targets: (Target | undefined)[] = random.shuffled(this.#targetsFor(FAULTS[name]));
    const lanesOf = (target?: Target) =>
      (part === 'host' ? ['process', 'network'] : [part]).map((each) => `${target?.name} ${each}`);
    const target = targets.find((each) => !lanesOf(each).some((lane) => this.#busy.has(lane))) ?? targets[0];
    const lanes = lanesOf(target);
    const over: Promise<void> = Promise.all(lanes.map(async (lane) => this.#busy.get(lane)))
      .then(() => this.#inject(name, target, random))
      .catch((error) => void this.#failures.push(new Error(`The fault "${name}" failed`, { cause: error })))
      .finally(() => lanes.forEach((lane) => this.#busy.get(lane) === over && this.#busy.delete(lane)));
    for (const lane of lanes) this.#busy.set(lane, over);
    return over;
  }

  #targetsFor({ part, only }: Fault) {
    if (part === 'redis' || part === 'postgres') return [undefined];
    if (only === 'producer') return [this.producer];
    return part === 'network' && !only ? [...this.hosts, this.producer] : this.hosts;
  }

  async #inject(name: string, target: Target | undefined, random: ReturnType<typeof seededRandom>) {
    if (this.#failures.length > 0) return;
    const { part } = FAULTS[name];
    const from = now();
    const result = await FAULTS[name].inject({
      ...this.stage,
      host: target as WorkerHost,
      network: target?.network as Network,
      random,
    });
    this.records.push({ name, part, host: target?.name, from, to: now(), tookEffect: result !== false });
  }
}
