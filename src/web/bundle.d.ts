// bin/build.js makes this module from browser/, so that an application's bundler carries the files along.

/** By file name. */
export const files: Record<string, { type: string; text: string }>;
/** Changes whenever a file does. */
export const digest: string;
