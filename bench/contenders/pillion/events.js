const { installed } = require('../node/runtime');

const { ApplicationEvent, event, EventStore, SubscriberWorker, worker } = installed('pillion');

const SCHEMA = {
  type: 'object',
  required: ['text', 'index'],
  properties: { text: { type: 'string' }, index: { type: 'integer' }, options: { type: 'object' } },
};

/** Subscribes `count` workers to one event, and gives a function that publishes a job's arguments as that event. */
function publisherTo(count) {
  const BenchEvent = event({ name: 'BenchEvent', schema: SCHEMA })(class extends ApplicationEvent {});
  EventStore.configure((store) => {
    for (let number = 1; number <= count; number++) {
      class Subscriber extends SubscriberWorker {
        handleEvent() {}
      }
      const options = { name: `Subscriber${number}`, featureCategory: 'benchmark', urgency: 'low', queue: 'bench' };
      store.subscribe(worker(options)(Subscriber), { to: BenchEvent });
    }
  });
  return ([text, index, options]) => EventStore.publish(new BenchEvent({ text, index, options }));
}

module.exports = { publisherTo };
