import { ApplicationEvent, event } from 'pillion';

@event({
  name: 'Orders::PlacedEvent',
  schema: {
    type: 'object',
    required: ['order_id', 'net_cents'],
    properties: { order_id: { type: 'integer' }, net_cents: { type: 'integer' } },
  },
})
export class PlacedEvent extends ApplicationEvent<{ order_id: number; net_cents: number }> {}
