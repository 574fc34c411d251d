import { existsSync } from 'node:fs';
import { DEFAULT_CONFIG_FILE } from '../config-file/environments';
import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import type { Options } from '../settings/options';
import { findWorkerFiles } from './find-worker-files';
import type { ApplicationFlags } from './flags';
import { importFile, importModule } from './import-file';

export interface Application {
  pillion: Pillion;
  /** The worker files that were loaded, by absolute path. None if neither `-r` nor the config file names any. */
  files: string[];
}

/**
 * Loads `--import` modules, the config file and the workers, in that order. `options` are those that the command's
 * other flags set. Instrumentation can only patch ioredis, pg and pino before they load, so the library is imported
 * after it, and a command's own file should import no more than types from the library.
 */
export async function loadApplication(flags: ApplicationFlags, options: Options = {}): Promise<Application> {
  if (flags.environment) {
    process.env.APP_ENV = flags.environment;
    process.env.NODE_ENV ??= flags.environment;
  }
  for (const name of flags.import ?? []) await importModule(name);

  const { defaultInstance } = await import('../default-instance.js');
  const pillion = defaultInstance();
  const logLevel = flags.verbose ? 'debug' : undefined;
  pillion.settings.set('flags', { environment: flags.environment, logLevel, ...options });

  const configFile = flags.config ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : undefined);
  const configuredPaths = configFile === undefined ? [] : await applyConfigFile(pillion, configFile);

  const files = findWorkerFiles(flags.require ?? configuredPaths);
  for (const file of files) await importFile(file);
  // The application may have loaded a .env file.
  pillion.settings.refresh();
  return { pillion, files };
}

/** For commands that mean nothing without workers. */
export function withWorkers(application: Application): Application {
  if (application.files.length > 0) return application;
  throw new PillionError('No workers to run. Name their file or folder: pillion -r ./workers');
}

async function applyConfigFile(pillion: Pillion, file: string): Promise<string[]> {
  const { readProcessConfig } = await import('./process-config.js');
  const { options, paths, warnings } = await readProcessConfig(file, pillion.settings.current.environment);
  pillion.settings.set('file', options);
  for (const warning of warnings) pillion.logger.warn(warning);
  return paths;
}
