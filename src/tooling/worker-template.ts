import { inspect } from 'node:util';
import { PillionError, show } from '../errors';
import { lowerWords } from '../support/inflection';
import type { Urgency } from '../worker/options';

export interface NewWorker {
  /** Such as `Projects::Cleanup`. */
  name: string;
  /** Default: the first part of the name. */
  featureCategory?: string;
  urgency: Urgency;
  /** Whether imports name their files' extensions, as ES modules must. */
  isModule: boolean;
}

const NAME = /^[A-Z][A-Za-z\d]{0,99}(?:::[A-Z][A-Za-z\d]{0,99}){0,9}$/;
// Names that the two files import.
const TAKEN = ['ApplicationWorker'];

/** A worker and its spec, by their paths from the folder of workers. */
export function workerFiles({ name: given, featureCategory, urgency, isModule }: NewWorker): Record<string, string> {
  const name = given.endsWith('Worker') ? given : `${given}Worker`;
  const parts = name.split('::');
  const className = parts.at(-1)!;
  if (!NAME.test(given) || TAKEN.includes(className)) {
    throw new PillionError(`${show(given)} cannot name a worker. Write Area::Verb, such as Projects::Cleanup.`);
  }
  const category = featureCategory ?? (parts.length > 1 ? lowerWords(parts[0]!) : undefined);
  if (!category) throw new PillionError(`${given} has no area. Write Area::${given}, or pass --feature-category.`);

  const path = parts.map((part) => lowerWords(part, '-')).join('/');
  const importPath = `./${lowerWords(className, '-')}${isModule ? '.js' : ''}`;
  return {
    [`${path}.ts`]: workerSource(name, className, category, urgency),
    [`${path}.spec.ts`]: specSource(name, className, importPath),
  };
}

function workerSource(name: string, className: string, category: string, urgency: Urgency): string {
  return `import { ApplicationWorker, worker } from 'pillion';

/** Stands in for your database. */
export const records = new Map<number, { processedAt?: Date; version: number }>();

@worker({
  name: '${name}',
  featureCategory: ${inspect(category)},
  urgency: '${urgency}',
  idempotent: true,
  deduplicate: 'until_executing',
  dataConsistency: 'always',
  externalDependencies: false,
  loggableArguments: [0],
  // Where they apply: workerResources: 'cpu_bound' or 'memory_bound', and concurrencyLimit: () => 10.
})
export class ${className} extends ApplicationWorker {
  async perform(id: number): Promise<void> {
    // A job can run twice, or long after it was enqueued, so look at the state first.
    const record = records.get(id);
    if (!record) return;
    if (record.processedAt) return;

    records.set(id, { processedAt: new Date(), version: record.version + 1 });
  }
}
`;
}

function specSource(name: string, className: string, importPath: string): string {
  return `import { assertIdempotent, performJob } from 'pillion/testing';
import { ${className}, records } from '${importPath}';

describe('${name}', () => {
  beforeEach(() => {
    records.clear();
    records.set(1, { version: 1 });
  });

  test('processes a record', async () => {
    await performJob(${className}, 1);
    expect(records.get(1)?.processedAt).toBeDefined();
  });

  test('does nothing when the record is gone', async () => {
    await performJob(${className}, 2);
    expect(records.has(2)).toBe(false);
  });

  test('is an idempotent worker', () => assertIdempotent(${className}, { args: [1], state: () => records }));
});
`;
}
