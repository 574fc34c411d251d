import { Pillion } from './pillion';
import { Settings } from './settings/settings';
import { processWide } from './support/global';

const instance = processWide('instance', () => new Pillion({}, new Settings(['file', 'code', 'environment', 'flags'])));

/** The instance that workers and the top-level functions act on. */
export function defaultInstance(): Pillion {
  return instance;
}
