export { freePort } from '../../bin/setup/ports';
export { onCleanup } from './cleanup';
export { eventually } from './eventually';
export { startPostgres, usePostgres } from './postgres';
export { run, startNode, startPillion, startProcess } from './processes';
export { checkout, tempFolder, tempProject, writeFiles } from './project';
export { startProxy } from './proxy';
export { startRedis, useRedis } from './redis';
export { typeErrors } from './typescript';
