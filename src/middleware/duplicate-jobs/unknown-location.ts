/** What `cookies.lua` takes for a WAL location that is not known. */
export const UNKNOWN_LOCATION = '';
