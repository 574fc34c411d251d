import { isDeepStrictEqual } from 'node:util';
import { type ApplicationEvent, declarationOf, type EventClass, requireEvent } from '../events/event';
import type { Subscriber } from '../events/subscription';
import type { Pillion } from '../pillion';
import { assertFinding, type Equals, type Finding, finding, oneLine } from './expectations';
import { requireSimulation, withSimulation } from './modes';
import { localDefinitionOf } from './recorded-job';

export function eventHelpers(pillion: Pillion) {
  const published = () => requireSimulation(pillion).published;

  return {
    /** The published events of one class, or of all, oldest first. */
    publishedEvents: <Event extends ApplicationEvent>(eventClass?: EventClass<Event>): Event[] =>
      (eventClass ? eventsOf(eventClass, published()) : [...published()]) as Event[],

    /** Runs the job that a subscriber would get for an event, and rejects with its error. It needs no mode. */
    consumeEvent: <Event extends ApplicationEvent>(subscriber: Subscriber<Event>, event: Event): Promise<void> =>
      withSimulation(pillion, (simulation) => simulation.perform(localDefinitionOf(subscriber), argumentsFor(event))),

    assertPublished: <Event extends ApplicationEvent>(eventClass: EventClass<Event>, data?: Event['data']): void =>
      assertFinding(findPublished(published(), eventClass, data, isDeepStrictEqual), true),

    assertNotPublished: <Event extends ApplicationEvent>(eventClass: EventClass<Event>, data?: Event['data']): void =>
      assertFinding(findPublished(published(), eventClass, data, isDeepStrictEqual), false),
  };
}

export function argumentsFor(event: ApplicationEvent): unknown[] {
  requireEvent(event, 'The test kit');
  return [event.name, event.data];
}

export function findPublished(
  published: readonly ApplicationEvent[],
  eventClass: EventClass,
  data: object | undefined,
  equals: Equals,
): Finding {
  const { name } = declarationOf(eventClass);
  return finding({
    wanted: data ? `${name} with ${oneLine(data)}` : name,
    verb: 'published',
    times: undefined,
    found: eventsOf(eventClass, published).filter((event) => !data || equals(event.data, data)).length,
    describeAll: () => published.map((event) => `${event.name} ${oneLine(event.data)}`),
  });
}

function eventsOf(eventClass: EventClass, published: readonly ApplicationEvent[]): ApplicationEvent[] {
  const { name } = declarationOf(eventClass);
  return published.filter((event) => event.name === name);
}
