import type { ConfigValue } from './config-value';

export const DEFAULT_CONFIG_FILE = 'config/pillion.yml';

/** A config file's values in one environment. As in sidekiq.yml, a key in its section replaces the top-level one. */
export function valuesIn(topLevel: Map<string, ConfigValue>, environment: string): Map<string, ConfigValue> {
  const values = new Map([...topLevel, ...(topLevel.get(environment)?.entries() ?? [])]);
  values.delete(environment);
  return values;
}
