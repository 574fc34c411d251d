import { describeError, PillionError, show } from '../errors';
import type { Pillion } from '../pillion';
import { whyNotJson } from '../protocol/strict-json';
import { isPromiseLike } from '../support/promises';
import { withContext } from '../worker/context';
import { type ApplicationEvent, DATA_DEPTH, type EventClass, InvalidEventError, requireEvent } from './event';
import { type Subscriber, Subscription, type SubscriptionOptions } from './subscription';

/** What `EventStore.configure` gives its function, to subscribe workers with. */
export interface Wiring {
  subscribe<Class extends EventClass>(
    subscriber: Subscriber<NoInfer<InstanceType<Class>>>,
    options: Omit<SubscriptionOptions<NoInfer<InstanceType<Class>>>, 'to'> & { to: Class | readonly Class[] },
  ): void;
}

const FROZEN = 'The subscriptions are frozen. Make them all in one call of EventStore.configure, without awaiting.';

/** An instance's subscriptions, and the publishing of events to them. */
export class EventStore {
  /**
   * Set by the test kit. It is given what is published, needs no wiring, and has a faulty `if` fail the publisher.
   * @internal
   */
  recorded: ApplicationEvent[] | undefined;
  private wired: { all: readonly Subscription[]; byEvent: Map<string, Subscription[]> } | undefined;

  /** @internal */
  constructor(private readonly pillion: Pick<Pillion, 'client' | 'reportError'>) {}

  /** Those that `configure` made, in order. */
  get subscriptions(): readonly Subscription[] {
    return this.wired?.all ?? [];
  }

  /** Makes all the subscriptions. They are frozen from then on. */
  configure(wire: (store: Wiring) => void): void {
    if (typeof wire !== 'function') {
      throw new PillionError(`EventStore.configure takes (store) => { store.subscribe(...) }, not ${show(wire)}.`);
    }
    const all: Subscription[] = [];
    const result: unknown = wire({
      subscribe: (subscriber, options) => {
        if (Object.isFrozen(all)) throw new PillionError(FROZEN);
        all.push(new Subscription(this.pillion.client, subscriber, options as SubscriptionOptions));
      },
    });
    Object.freeze(all);
    // A development server that reloads its modules makes the same subscriptions again.
    const isChange = this.wired && JSON.stringify(all) !== JSON.stringify(this.wired.all);
    if (isChange || isPromiseLike(result)) throw new PillionError(FROZEN);
    this.wired ??= { all, byEvent: indexByEvent(all) };
  }

  /** Enqueues a job for each subscriber. If one cannot be enqueued it rejects, once the others have been. */
  publish(event: ApplicationEvent): Promise<void> {
    return this.fanOut([event], 'EventStore.publish', (subscription, wanted) =>
      wanted.map((each) => subscription.deliver(each)),
    );
  }

  /** Publishes events of one class, several to a job. */
  async publishGroup(events: readonly ApplicationEvent[]): Promise<void> {
    const place = 'EventStore.publishGroup';
    if (!Array.isArray(events)) throw new PillionError(`${place} takes a list of events, not ${show(events)}.`);
    if (events.length > 0)
      await this.fanOut(events, place, (subscription, wanted) => subscription.deliverGroup(wanted));
  }

  private async fanOut(
    events: readonly ApplicationEvent[],
    place: string,
    deliver: (subscription: Subscription, wanted: readonly ApplicationEvent[]) => Promise<unknown>[],
  ): Promise<void> {
    checkEvents(events, place);
    if (!this.wired && !this.recorded) {
      throw new PillionError(`${place}: no subscriber would hear of this. Import the file with EventStore.configure.`);
    }
    if (this.recorded) for (const event of events) this.recorded.push(event);
    const subscriptions = this.wired?.byEvent.get(events[0]!.name) ?? [];
    const wanted: (readonly ApplicationEvent[])[] = [];
    for (const each of subscriptions) wanted.push(each.condition ? await this.select(each, events) : events);
    // In one tick, so that the jobs travel together, and in one context, so that they share a correlation id.
    const enqueues = withContext({}, () => subscriptions.flatMap((each, index) => deliver(each, wanted[index]!)));
    const failure = (await Promise.allSettled(enqueues)).find(({ status }) => status === 'rejected');
    if (failure) throw (failure as PromiseRejectedResult).reason;
  }

  /** One subscriber's faulty condition must fail neither the publisher nor the other subscribers. */
  private async select(subscription: Subscription, events: readonly ApplicationEvent[]): Promise<ApplicationEvent[]> {
    const wanted: ApplicationEvent[] = [];
    for (const event of events) {
      try {
        if (await subscription.condition!(event)) wanted.push(event);
      } catch (cause) {
        const error = new PillionError(
          `${subscription.workerName} did not get ${event.name}: its "if" failed with "${describeError(cause).message}".`,
          { cause },
        );
        if (this.recorded) throw error;
        await this.pillion.reportError(error);
      }
    }
    return wanted;
  }
}

function checkEvents(events: readonly ApplicationEvent[], place: string): void {
  for (const event of events) {
    requireEvent(event, place);
    if (event.name !== events[0]!.name) {
      throw new PillionError(`${place}: a group has one class, not ${events[0]!.name} and ${event.name}. Split it.`);
    }
    const problem = whyNotJson(event.data, 'data', DATA_DEPTH);
    if (problem) throw new InvalidEventError(`Cannot publish ${event.name}: ${problem}.`);
  }
}

function indexByEvent(subscriptions: readonly Subscription[]): Map<string, Subscription[]> {
  const byEvent = new Map<string, Subscription[]>();
  for (const subscription of subscriptions) {
    for (const name of subscription.eventNames) {
      const others = byEvent.get(name) ?? [];
      if (others.some(({ workerName }) => workerName === subscription.workerName)) {
        throw new PillionError(`${subscription.workerName} subscribes to ${name} twice. Keep one subscription.`);
      }
      byEvent.set(name, [...others, subscription]);
    }
  }
  return byEvent;
}
