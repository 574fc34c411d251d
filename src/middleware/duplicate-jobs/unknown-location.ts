import { Step } from '../../redis/step';
import cookiesLua from './cookies.lua';

/** Frees the cookie of a job that is being deleted or killed, if it owns one. Lua calls `cookies.removed(payload)`. */
export const FREE_COOKIE = new Step(cookiesLua, 'free_from_payload');

/** What `cookies.lua` takes for a WAL location that is not known. */
export const UNKNOWN_LOCATION = '';
