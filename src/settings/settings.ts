import { type RedisSettings, resolveAddress } from '../redis/address';
import { defined } from '../support/defined';
import { optionsFromEnvironment } from './environment';
import { checkOptions, DEFAULTS, type Options } from './options';

export type Layer = 'file' | 'code' | 'environment' | 'flags';

/** Every layer merged, with the defaults filled in. */
export type CurrentSettings = Readonly<
  Omit<Options, 'redis'> & Required<Pick<Options, keyof typeof DEFAULTS>> & { redis: RedisSettings }
>;

const PLACES = { file: 'The config file', code: 'configure()', flags: 'The command line' };

/** The options of one instance, from all the places that can set them. */
export class Settings {
  private readonly layers: Partial<Record<Layer, Options>> = {};
  private readonly listeners: (() => void)[] = [];
  private changedDefaults: Options = {};
  private merged: CurrentSettings | undefined;

  /** `precedence` lists the layers from the weakest to the strongest. */
  constructor(private readonly precedence: readonly Layer[]) {}

  /** Merged on first use, so that a `.env` file loaded after Pillion still counts. */
  get current(): CurrentSettings {
    return (this.merged ??= this.merge());
  }

  /** Adds to a layer. An option that is undefined stays as it was. */
  set(layer: keyof typeof PLACES, options: Options): void {
    checkOptions(PLACES[layer], options);
    if (typeof options.redis === 'string') resolveAddress({ url: options.redis });
    this.layers[layer] = { ...this.layers[layer], ...defined(options) };
    this.refresh();
  }

  /** Replaces these defaults, and restores the others. Every layer still wins over them. */
  changeDefaults(options: Options): void {
    this.changedDefaults = options;
    this.refresh();
  }

  /** Reads the environment again. */
  refresh(): void {
    this.merged = undefined;
    for (const listener of this.listeners) listener();
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  private merge(): CurrentSettings {
    this.layers.environment = defined(optionsFromEnvironment(process.env));
    const layers = this.precedence.map((layer) => this.layers[layer] ?? {});
    // A URL from the environment keeps the certificates or the password that the code gave.
    const redis = layers.reduce<RedisSettings>((weaker, { redis: stronger = {} }) => {
      if (typeof stronger === 'string') return { ...weaker, url: stronger };
      return { ...weaker, ...(stronger.sentinels && { url: undefined }), ...defined(stronger) };
    }, {});
    return Object.assign({}, DEFAULTS, this.changedDefaults, ...layers, { redis }) as CurrentSettings;
  }
}
