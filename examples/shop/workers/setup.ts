import { configure, EventStore, remoteWorker } from 'pillion';
import { RenderWorker } from './invoices/render-worker.js';
import { PlacedEvent } from './orders/placed-event.js';

configure({ database: { url: process.env.DATABASE_URL } });

/** It runs in Ruby: see ruby/app.rb. */
export const ThankYouWorker = remoteWorker('Mail::ThankYouWorker');

EventStore.configure((store) => {
  store.subscribe(RenderWorker, { to: PlacedEvent });
  store.subscribe(ThankYouWorker, { to: PlacedEvent, if: ({ data }) => data.net_cents >= 10_000 });
});
