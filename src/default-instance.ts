import { DEFAULT_CONFIG_FILE } from './config-file/environments';
import { Pillion } from './pillion';
import { Settings } from './settings/settings';
import { processWide } from './support/global';

const instance = processWide('instance', () => {
  const pillion = new Pillion({}, new Settings(['file', 'code', 'environment', 'flags']));
  pillion.router.rulesFile = DEFAULT_CONFIG_FILE;
  return pillion;
});

/** The instance that workers and the top-level functions act on. */
export function defaultInstance(): Pillion {
  return instance;
}
