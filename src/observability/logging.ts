import type { Logger } from 'pino';
import { describeError } from '../errors';
import type { Settings } from '../settings/settings';

/** An instance's logger: the application's, or one that is made when the first line is written. */
export class Logging {
  private own: Logger | undefined;

  constructor(private readonly settings: Settings) {
    settings.onChange(() => {
      if (this.own) this.own.level = settings.current.logLevel;
    });
  }

  get logger(): Logger {
    const { logger, logLevel } = this.settings.current;
    if (logger) return logger;
    return (this.own ??= (require('./create-logger') as typeof import('./create-logger')).createLogger(logLevel));
  }
}

/** An error under GitLab's field names. Its other properties are left out: they may hold arguments or passwords. */
export function errorFields(error: unknown): Record<string, unknown> {
  const { name, message, backtrace } = describeError(error);
  return { 'exception.class': name, 'exception.message': message, 'exception.backtrace': backtrace };
}
