import { existsSync } from 'node:fs';
import type { Settings } from '../../settings/settings';
import type { WorkerDefinition } from '../definition';
import { type CompiledRule, compileRules, type RoutingRule } from './rules';

export interface Route {
  readonly worker: WorkerDefinition;
  readonly queue: string;
  /** The first rule that matches, if any does. */
  readonly rule: CompiledRule | undefined;
}

/** Decides each worker's queue, for enqueueing and for serving alike. */
export class Router {
  /**
   * The config file whose rules apply when the settings have none. It is read here and not by the command line alone,
   * or a process that only enqueues would route differently from the servers.
   */
  rulesFile: string | undefined;
  private compiled: CompiledRule[] | undefined;

  constructor(private readonly settings: Settings) {
    settings.onChange(() => (this.compiled = undefined));
  }

  get rules(): readonly CompiledRule[] {
    return (this.compiled ??= compileRules('routingRules', this.settings.current.routingRules ?? this.rulesInFile()));
  }

  /** Ruby's workers are never routed: a `*` would send their jobs to processes that cannot run them. */
  routeOf(worker: WorkerDefinition): Route {
    const rule = worker.runtime === 'pillion' ? this.rules.find(({ matches }) => matches(worker)) : undefined;
    return { worker, queue: rule?.queue ?? worker.queue, rule };
  }

  routesOf(workers: Iterable<WorkerDefinition>): Route[] {
    return Array.from(workers, (worker) => this.routeOf(worker));
  }

  private rulesInFile(): RoutingRule[] {
    if (this.rulesFile === undefined || !existsSync(this.rulesFile)) return [];
    // Loaded only now, so that a process without the file does not pay for a YAML parser.
    const { readRulesFile } = require('./rules-file') as typeof import('./rules-file');
    return readRulesFile(this.rulesFile, this.settings.current.environment);
  }
}
