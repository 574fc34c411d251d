import { PillionError, show } from '../errors';
import { isPlainObject } from '../protocol/json';
import { closestName } from '../support/spelling';

/** What an option may be. `expected` completes the sentence "It must be ...". */
export interface Rule {
  readonly expected: string;
  readonly accepts: (value: unknown) => boolean;
  readonly required?: boolean;
  /** Keeps the value out of error messages. */
  readonly secret?: boolean;
  /** The rules for the value's own fields, when it is an object. */
  readonly fields?: Record<string, Rule>;
}

/** One rule for each option, so that the compiler notices an option that is not checked. */
export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

export function rule(expected: string, accepts: (value: unknown) => boolean): Rule {
  return { expected, accepts };
}

export const boolean = rule('true or false', (value) => typeof value === 'boolean');
export const text = rule(
  'a non-empty string',
  (value) => typeof value === 'string' && value !== '' && value.isWellFormed(),
);
export const callback = rule('a function', (value) => typeof value === 'function');
export const anyObject = rule('an object', (value) => typeof value === 'object' && value !== null);
export const seconds = rule('a positive number of seconds', (value) => Number.isFinite(value) && (value as number) > 0);

export function secondsUpTo(max: number): Rule {
  return rule(`${seconds.expected} up to ${max}`, (value) => seconds.accepts(value) && (value as number) <= max);
}

export function integer(min: number, max = Number.MAX_SAFE_INTEGER): Rule {
  const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  return rule(`a whole number ${range}`, (value) => Number.isInteger(value) && +value! >= min && +value! <= max);
}

export function oneOf(...choices: readonly string[]): Rule {
  return rule(`one of ${choices.map(show).join(', ')}`, (value) => choices.includes(value as string));
}

export function either(...rules: Rule[]): Rule {
  return {
    ...rule(rules.map(({ expected }) => expected).join(', or '), (value) =>
      rules.some(({ accepts }) => accepts(value)),
    ),
    fields: rules.find(({ fields }) => fields)?.fields,
  };
}

export function listOf(item: Rule): Rule {
  return rule(`a list, each item ${item.expected}`, (value) => Array.isArray(value) && value.every(item.accepts));
}

export function shape<Options>(fields: Rules<Options>): Rule {
  return { ...rule('an object', isPlainObject), fields };
}

export function required(inner: Rule): Rule {
  return { ...inner, required: true };
}

export function secret(inner: Rule): Rule {
  return { ...inner, secret: true };
}

/** Throws at the first option that is unknown, missing or wrong. `place` says where the options were written. */
export function check(place: string, options: unknown, rules: Record<string, Rule>, prefix = ''): void {
  const fail = (problem: string) => new PillionError(`${place}: ${problem}.`);
  if (!isPlainObject(options))
    throw fail(`the options must be an object, not ${Array.isArray(options) ? 'a list' : typeof options}`);

  for (const name of Object.keys(options)) {
    if (Object.hasOwn(rules, name)) continue;
    const likely = closestName(name, Object.keys(rules));
    const remedy = likely ? `Use ${show(prefix + likely)}` : `The options are ${Object.keys(rules).join(', ')}`;
    throw fail(`unknown option ${show(prefix + name)}. ${remedy}`);
  }
  for (const [name, optionRule] of Object.entries(rules)) {
    const value = options[name];
    if (value === undefined) {
      if (optionRule.required) throw fail(`${prefix}${name} is missing. Set it to ${optionRule.expected}`);
    } else if (!optionRule.accepts(value)) {
      throw fail(`${prefix}${name} must be ${optionRule.expected}${optionRule.secret ? '' : `, not ${show(value)}`}`);
    } else if (optionRule.fields && isPlainObject(value)) {
      check(place, value, optionRule.fields, `${prefix}${name}.`);
    }
  }
}
