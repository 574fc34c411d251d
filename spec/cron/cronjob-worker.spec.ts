import { ApplicationWorker, CronjobWorker, worker } from 'pillion';
import { registry } from '../../src/worker/registry';

const required = { name: 'Sweep', featureCategory: 'cron', urgency: 'low', idempotent: true } as const;

function define(Base, options = {}) {
  class Sweep extends Base {
    perform() {}
  }
  return registry.of(worker({ ...required, ...options })(Sweep));
}

describe('CronjobWorker', () => {
  it('goes to the cronjob queue and does not retry', () => {
    expect(define(CronjobWorker)).toMatchObject({ isCron: true, queue: 'cronjob', options: { retry: false } });
    expect(define(ApplicationWorker)).toMatchObject({ isCron: false, queue: 'pillion' });
  });

  it('lets a nearer base class, and then the worker, override its defaults', () => {
    abstract class Nightly extends CronjobWorker {
      static workerDefaults = { queue: 'nightly', backtrace: 3 };
    }
    const { options } = define(Nightly, { backtrace: 5, queue: undefined });
    expect(options).toMatchObject({ queue: 'nightly', retry: false, backtrace: 5 });
  });

  it('is the only kind of worker that takes a cron option', () => {
    expect(() => define(ApplicationWorker, { cron: '@daily' })).toThrow('Extend CronjobWorker');
  });
});
