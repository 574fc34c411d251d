import { PillionError } from '../../errors';
import * as is from '../../settings/rules';
import { parseQuery, type Query } from './query';

/** A query over workers' metadata, and the queue for those that match. With `null` they keep their own queues. */
export type RoutingRule = readonly [query: string, queue: string | null];

export interface CompiledRule {
  /** Its place in the list, from 1. */
  readonly number: number;
  readonly query: string;
  readonly queue: string | null;
  readonly matches: Query;
}

export const ROUTING_RULES_RULE = is.listOf(
  is.rule(
    '[query, queue] or [query, null]',
    (rule) =>
      Array.isArray(rule) &&
      rule.length === 2 &&
      typeof rule[0] === 'string' &&
      (rule[1] === null || is.text.accepts(rule[1])),
  ),
);

/** Throws at the first malformed query. `place` says where the rules were written. */
export function compileRules(place: string, rules: readonly RoutingRule[]): CompiledRule[] {
  return rules.map(([query, queue], index) => {
    const matches = parseQuery(query, (why) => {
      throw new PillionError(`${place}: routing rule ${index + 1}: ${why}.`);
    });
    return { number: index + 1, query, queue, matches };
  });
}
