/** One value per process, even when a bundler has loaded this package twice. */
export function processWide<T>(name: string, create: () => T): T {
  const globals = globalThis as Record<symbol, unknown>;
  return (globals[Symbol.for(`pillion.${name}`)] ??= create()) as T;
}
