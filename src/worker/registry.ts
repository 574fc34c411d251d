import { PillionError } from '../errors';
import { processWide } from '../support/global';
import type { WorkerClass, WorkerDefinition } from './definition';

/** Every worker that this process has declared. */
class Registry {
  private readonly byClass = new Map<unknown, WorkerDefinition>();
  private readonly localByName = new Map<string, WorkerDefinition>();
  private readonly remoteByName = new Map<string, WorkerDefinition>();

  add(definition: WorkerDefinition): void {
    if (definition.workerClass) this.byClass.set(definition.workerClass, definition);
    (definition.workerClass ? this.localByName : this.remoteByName).set(definition.name, definition);
  }

  of(workerClass: { name: string }): WorkerDefinition {
    const definition = this.byClass.get(workerClass);
    if (definition) return definition;
    throw new PillionError(`${workerClass.name} is not a worker. Declare it with @worker({ name, ... }).`);
  }

  find(name: string): WorkerDefinition | undefined {
    return this.localByName.get(name) ?? this.remoteByName.get(name);
  }

  get remoteWorkers(): WorkerDefinition[] {
    return [...this.remoteByName.values()];
  }

  /**
   * The workers that can run here, by name. Two with one name are refused only now, and not when declared, because a
   * development server that reloads its modules declares each worker many times.
   */
  runnable(only?: readonly WorkerClass[]): Map<string, WorkerDefinition> {
    const workers = new Map<string, WorkerDefinition>();
    for (const definition of only?.map((workerClass) => this.of(workerClass)) ?? this.byClass.values()) {
      const rival = workers.get(definition.name);
      if (rival && rival !== definition) {
        throw new PillionError(
          `Two workers are named '${definition.name}': the classes ${rival.workerClass?.name} and ` +
            `${definition.workerClass?.name}. Give each its own name, and load each file once.`,
        );
      }
      workers.set(definition.name, definition);
    }
    return workers;
  }
}

export const registry = processWide('registry', () => new Registry());
