import type { ConfigValue } from '../../config-file/config-value';
import { valuesIn } from '../../config-file/environments';
import { readConfigFileSync } from '../../config-file/read-config-file';
import { parseQuery } from './query';
import type { RoutingRule } from './rules';

/** The rules of a config file. Its other keys are not looked at. */
export function readRulesFile(file: string, environment: string): RoutingRule[] {
  const value = valuesIn(readConfigFileSync(file).entries(), environment).get('routing_rules');
  return value ? readRules(value) : [];
}

export function readRules(value: ConfigValue): RoutingRule[] {
  return value.items().map((rule) => {
    const [query, queue, ...rest] = rule.kind === 'list' ? rule.items() : [];
    if (!query || !queue || rest.length > 0) {
      return rule.fail('write a rule as - ["query", queue], with the query in quotes');
    }
    parseQuery(query.text(), (why) => query.fail(why));
    if (queue.text() === 'nil') queue.fail("YAML reads nil as a queue's name. Write null for the worker's own queue");
    return [query.text(), (!queue.isEmpty && queue.text()) || null];
  });
}
