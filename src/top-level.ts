import { defaultInstance } from './default-instance';

const pillion = defaultInstance();

/** Sets options on the default instance. Flags and environment variables win over these. */
export const configure = pillion.configure.bind(pillion);
/** Enqueues a job by class name. */
export const push = pillion.push.bind(pillion);
/** Calls a handler for each failed attempt of a job, and for errors of the runtime. */
export const onError = pillion.onError.bind(pillion);
/** Calls a handler when a job has failed for the last time. */
export const onDeath = pillion.onDeath.bind(pillion);
/** Adds a `startup`, `quiet` or `shutdown` hook. */
export const on = pillion.on.bind(pillion);
/** Starts running jobs inside this process. */
export const start = pillion.start.bind(pillion);
/** Stops running jobs, waits for enqueues under way, and closes the connections. */
export const close = pillion.close.bind(pillion);

/** Its `registry` is for prom-client. */
export const metrics = pillion.metrics;
/** Takes organizations into and out of maintenance. */
export const maintenance = pillion.maintenance;
/** Whether an organization is in one of the two maintenance states, and that is enforced. */
export const isUnderMaintenance = pillion.organizations.isUnderMaintenance.bind(pillion.organizations);

/** The middleware around each enqueue. */
export const clientMiddleware = pillion.clientMiddleware;
/** The middleware around each job's `perform`. */
export const serverMiddleware = pillion.serverMiddleware;

/** Subscribes workers to events, and publishes events to them. */
export const EventStore = pillion.eventStore;

/** Cancels iterable jobs, and reads their progress. */
export const longJobs = pillion.longJobs;
