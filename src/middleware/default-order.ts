import type { Pillion } from '../pillion';
import type { ClientMiddleware, ServerMiddleware } from './middleware';

/** Outermost first. */
export function defaultClientMiddleware(_pillion: Pillion): ClientMiddleware[] {
  return [];
}

/** Outermost first. */
export function defaultServerMiddleware(_pillion: Pillion): ServerMiddleware[] {
  return [];
}
