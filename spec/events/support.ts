import { ApplicationEvent, event, SubscriberWorker, worker, type WorkerOptions } from 'pillion';

const SCHEMA = {
  type: 'object',
  required: ['project_id'],
  properties: { project_id: { type: 'integer' }, at: { type: 'string', format: 'date-time' } },
};

@event({ name: 'Projects::ProjectCreatedEvent', schema: SCHEMA })
export class Created extends ApplicationEvent<any> {}

@event({ name: 'Projects::ProjectDeletedEvent', schema: SCHEMA })
export class Deleted extends ApplicationEvent<any> {}

export const created = (project_id: number | bigint) => new Created({ project_id });

export function defineSubscriber(name: string, handle: (event: any) => unknown, options: Partial<WorkerOptions> = {}) {
  class SpecSubscriber extends SubscriberWorker {
    handleEvent(received) {
      return handle(received);
    }
  }
  return worker({ name, featureCategory: 'specs', urgency: 'low', ...options } as WorkerOptions)(SpecSubscriber);
}
