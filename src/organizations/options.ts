import * as is from '../settings/rules';
import { isOrganizationId, type OrganizationId } from '../worker/context-fields';

/** What the state column holds: an integer, a text, or the label of an enum. */
export type StateValue = number | string;

export interface StateValues {
  active: StateValue;
  maintenanceInitialization: StateValue;
  maintenance: StateValue;
}

export const ID_TYPES = ['bigint', 'uuid', 'text'] as const;
export type IdType = (typeof ID_TYPES)[number];

/** The long form of `organizations`: where their states are, and how maintenance is enforced. */
export interface OrganizationOptions {
  /** A table's name, or `schema.table`. Default: `organizations`. */
  table?: string;
  /** Default: `id`. */
  idColumn?: string;
  /** Default: `state`. */
  stateColumn?: string;
  /** Default: `bigint`, which serves for every integer type. */
  idType?: IdType;
  /** Default: 4, 5 and 6. */
  states?: StateValues;
  /** The enforcement flag. A function is asked at each decision, with the id as text. Default: true. */
  enforce?: boolean | ((id: string) => boolean | Promise<boolean>);
  /** Organizations for which the flag is off. */
  exempt?: readonly OrganizationId[];
  /** The most jobs a second that leave one organization's buffer. Default: no limit. */
  resumeRate?: number;
}

export type TableLayout = Required<
  Pick<OrganizationOptions, 'table' | 'idColumn' | 'stateColumn' | 'idType' | 'states'>
>;

export const DEFAULT_LAYOUT: TableLayout = {
  table: 'organizations',
  idColumn: 'id',
  stateColumn: 'state',
  idType: 'bigint',
  states: { active: 4, maintenanceInitialization: 5, maintenance: 6 },
};

export function hasIntegerStates({ states }: TableLayout): boolean {
  return Object.values(states).every(Number.isInteger);
}

const stateValue = is.required(
  is.rule('a whole number or a non-empty string', (value) => Number.isSafeInteger(value) || is.text.accepts(value)),
);

const states = is.shape<StateValues>({
  active: stateValue,
  maintenanceInitialization: stateValue,
  maintenance: stateValue,
});

export const ORGANIZATIONS_RULE = is.either(
  is.boolean,
  is.shape<OrganizationOptions>({
    table: is.rule(
      "a table's name, or schema.table",
      (value) => is.text.accepts(value) && /^[^.]+(\.[^.]+)?$/.test(value as string),
    ),
    idColumn: is.text,
    stateColumn: is.text,
    idType: is.oneOf(...ID_TYPES),
    states: {
      ...states,
      expected: 'an object with different values for active, maintenanceInitialization and maintenance',
      accepts: (value) => states.accepts(value) && areDistinct(Object.values(value as object)),
    },
    enforce: is.either(is.boolean, is.callback),
    exempt: is.listOf(is.rule("an organization's id", isOrganizationId)),
    resumeRate: is.rule('a positive number of jobs a second', is.seconds.accepts),
  }),
);

function areDistinct(values: unknown[]): boolean {
  return new Set(values.map(String)).size === values.length;
}
