export { type Dashboard, dashboard } from './mount';
export type { Authorize, Credentials, DashboardOptions } from './options';
