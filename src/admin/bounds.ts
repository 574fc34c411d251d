// The most that the admin API gives in one call. The CLI's help names them, so this loads next to nothing.
import { METRIC_HOURS } from '../server/presence/retention';

export const MAX_JOBS = 1000;
export const MAX_HOLDS = 1000;
export const MAX_DAYS = 5 * 365;
export const MAX_MINUTES = METRIC_HOURS * 60;
