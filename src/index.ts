export * as ActiveJob from './active-job/values';
export type { Enqueuer } from './client/enqueuer';
export type { OutgoingJob } from './client/outgoing-job';
export type { RawJob } from './client/raw-push';
export { CronjobWorker } from './cron/cronjob-worker';
export { defaultInstance } from './default-instance';
export { EnqueueError, PillionError } from './errors';
export { ApplicationEvent, event, type EventClass, type EventOptions, InvalidEventError } from './events/event';
export type { Wiring } from './events/event-store';
export { SubscriberWorker } from './events/subscriber';
export type { DeathHandler, ErrorDetails, ErrorHandler } from './handlers';
export type { ConcurrencyLimitOptions } from './middleware/concurrency-limit/options';
export { IterableWorker } from './iterable/iterable-worker';
export { keysetBatches, type KeysetCursor, type KeysetOptions } from './iterable/keyset-batches';
export type { JobProgress } from './iterable/long-jobs';
export type { DeduplicationOptions } from './middleware/duplicate-jobs/options';
export type { ClientMiddleware, Next, ServerMiddleware } from './middleware/middleware';
export type { RateLimitOptions } from './middleware/rate-limit/options';
export { ExceedLimitError } from './middleware/size-limiter/client';
export type { AllClear, WaitOptions } from './middleware/organization-maintenance-mode/all-clear';
export type { OrganizationStatus } from './middleware/organization-maintenance-mode/status';
export type { OrganizationOptions } from './organizations/options';
export { JobTimeoutError } from './middleware/timeout/server';
export { Pillion } from './pillion';
export type { Json } from './protocol/json';
export type { Payload } from './protocol/payload';
export type { LuaModule } from './redis/script';
export { Step } from './redis/step';
export type { Fate } from './server/fate';
export type { Job } from './server/job';
export type { Server } from './server/server';
export type { Options } from './settings/options';
export {
  clientMiddleware,
  close,
  configure,
  EventStore,
  isUnderMaintenance,
  maintenance,
  longJobs,
  metrics,
  on,
  onDeath,
  onError,
  push,
  serverMiddleware,
  start,
} from './top-level';
export { ApplicationWorker } from './worker/application-worker';
export { Current, organizationIdOf, withContext } from './worker/context';
export type { ContextFields, ContextValues, OrganizationId } from './worker/context-fields';
export { worker } from './worker/decorator';
export type { WorkerClass, WorkerDefinition } from './worker/definition';
export type { JobOptions, RemoteWorkerOptions, WorkerDefaults, WorkerOptions } from './worker/options';
export { remoteWorker } from './worker/remote-worker';
export type { RoutingRule } from './worker/routing/rules';
