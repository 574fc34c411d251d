import type { Client } from '../client/client';
import { Enqueuer } from '../client/enqueuer';
import { PillionError, show } from '../errors';
import * as is from '../settings/rules';
import type { WorkerClass } from '../worker/definition';
import { registry } from '../worker/registry';
import { type ApplicationEvent, declarationOf, type EventClass } from './event';

export interface SubscriptionOptions<Event extends ApplicationEvent = ApplicationEvent> {
  to: EventClass<Event> | readonly EventClass<Event>[];
  /** Asked as an event is published. Unless it agrees, no job is made. */
  if?: (event: Event) => unknown;
  /** Seconds until the job is due. */
  delay?: number;
  /** How many events of a group share a job. Default: 10, or 1 for a worker that says it is not idempotent. */
  groupSize?: number;
}

/** A subclass of SubscriberWorker that takes this event, or what `remoteWorker` gave. */
export type Subscriber<Event extends ApplicationEvent = never> =
  | WorkerClass<{ perform(...args: never[]): unknown; handleEvent: (event: Event) => unknown }>
  | Pick<Enqueuer<never>, 'worker'>;

const RULES: is.Rules<SubscriptionOptions> = {
  to: is.required(
    is.rule('an event class, or a list of them', (value) => {
      const classes = [value].flat();
      return classes.length > 0 && classes.every(is.callback.accepts);
    }),
  ),
  if: is.callback,
  delay: is.rule('a number of seconds, 0 or more', (value) => value === 0 || is.seconds.accepts(value)),
  groupSize: is.integer(1),
};

const DEFAULT_GROUP_SIZE = 10;
// GitLab's pace for a large group, which keeps it from crowding out a queue's other jobs.
const JOBS_PER_WAVE = 100;
const SECONDS_BETWEEN_WAVES = 10;
const FIRST_WAVE_SECONDS = 1;

/** One worker's interest in some events, and how its jobs are made. */
export class Subscription {
  readonly workerName: string;
  readonly eventNames: readonly string[];
  /** Its `if` option. */
  readonly condition: SubscriptionOptions['if'];
  /** Seconds until the job is due. */
  readonly delay: number;
  /** How many events of a group share a job. */
  readonly groupSize: number;
  readonly #enqueuer: Enqueuer<[eventName: string, data: unknown]>;

  /** @internal */
  constructor(client: Client, subscriber: Subscriber, options: SubscriptionOptions) {
    this.#enqueuer = enqueuerFor(subscriber, client);
    const { worker } = this.#enqueuer;
    is.check(`subscribe(${worker.name})`, options, RULES);
    this.workerName = worker.name;
    this.eventNames = Object.freeze([options.to].flat().map((eventClass) => declarationOf(eventClass).name));
    this.condition = options.if;
    this.delay = options.delay ?? 0;
    // A retry repeats the whole group.
    this.groupSize = options.groupSize ?? (worker.options.idempotent === false ? 1 : DEFAULT_GROUP_SIZE);
    Object.freeze(this);
  }

  /** @internal */
  deliver({ name, data }: ApplicationEvent): Promise<unknown> {
    return this.#enqueuer.performIn(this.delay, name, data);
  }

  /** @internal */
  deliverGroup(events: readonly ApplicationEvent[]): Promise<unknown>[] {
    const jobs = Math.ceil(events.length / this.groupSize);
    const firstDelay = jobs > JOBS_PER_WAVE ? this.delay || FIRST_WAVE_SECONDS : this.delay;
    return Array.from({ length: jobs }, (_, index) => {
      const group = events.slice(index * this.groupSize, (index + 1) * this.groupSize);
      const delay = firstDelay + Math.floor(index / JOBS_PER_WAVE) * SECONDS_BETWEEN_WAVES;
      const data = group.map((event) => event.data);
      return this.#enqueuer.performIn(delay, group[0]!.name, data);
    });
  }
}

function enqueuerFor(subscriber: Subscriber, client: Client): Enqueuer<[string, unknown]> {
  if (typeof subscriber === 'function' && 'handleEvent' in subscriber.prototype) {
    return new Enqueuer(client, registry.of(subscriber));
  }
  if (typeof subscriber === 'object' && subscriber?.worker) {
    return (subscriber as Enqueuer<[string, unknown]>).via({ client });
  }
  throw new PillionError(
    `${show(subscriber)} cannot subscribe. Give a SubscriberWorker with a handleEvent method, or a remote worker.`,
  );
}
