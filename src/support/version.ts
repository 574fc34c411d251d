export const VERSION = (require('../../package.json') as { version: string }).version;
