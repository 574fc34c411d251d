import { PillionError } from '../errors';
import { checkOptions, type Options } from './options';

/** The options that environment variables set. An empty variable counts as unset. */
export function optionsFromEnvironment(env: NodeJS.ProcessEnv): Options {
  const logging = { logLevel: env.PILLION_LOG_LEVEL?.toLowerCase() || undefined };
  checkOptions('PILLION_LOG_LEVEL', logging);
  return {
    ...logging,
    redis: redisUrl(env),
    environment: env.APP_ENV || env.NODE_ENV || env.RAILS_ENV || env.RACK_ENV || undefined,
  };
}

function redisUrl(env: NodeJS.ProcessEnv): string | undefined {
  const provider = env.REDIS_PROVIDER;
  if (!provider) return env.REDIS_URL || undefined;
  if (!/^\w+$/.test(provider)) {
    throw new PillionError(
      'REDIS_PROVIDER must be the name of the variable that holds the URL, and not the URL itself.',
    );
  }
  if (!env[provider])
    throw new PillionError(`REDIS_PROVIDER names ${provider}, which is not set. Set it to a Redis URL.`);
  return env[provider];
}
