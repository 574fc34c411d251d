import { errorFields } from '../observability/logging';
import { ApplicationWorker } from '../worker/application-worker';
import type { WorkerDefaults } from '../worker/options';
import { type ApplicationEvent, eventClassNamed } from './event';

/** The base class of workers that handle events. */
export abstract class SubscriberWorker extends ApplicationWorker {
  static override readonly workerDefaults: WorkerDefaults = { idempotent: true, loggableArguments: [0, 1] };

  abstract handleEvent(event: ApplicationEvent): unknown;

  /** `data` is one event's, or a group's. An event that fails does not hold up the rest: the job fails at the end. */
  async perform(eventName: string, data: object): Promise<void> {
    const Event = eventClassNamed(eventName);
    const failures: unknown[] = [];
    for (const each of Array.isArray(data) ? data : [data]) {
      try {
        await this.handleEvent(new Event(each as never));
      } catch (error) {
        if (this.job.interruption) throw error;
        if (failures.push(error) > 1) this.logger.warn(errorFields(error), 'Another event of the group failed too');
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}
