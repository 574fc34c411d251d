import { PillionError } from '../../errors';
import type { KnownState, OrganizationState } from '../../organizations/source';
import type { Pillion } from '../../pillion';

const TRANSITIONS = {
  start: { from: 'active', to: 'maintenance_initialization' },
  confirm: { from: 'maintenance_initialization', to: 'maintenance' },
  cancel: { from: 'maintenance_initialization', to: 'active' },
  finish: { from: 'maintenance', to: 'active' },
} as const satisfies Record<string, { from: KnownState; to: KnownState }>;

export type Transition = keyof typeof TRANSITIONS;

const WAYS_ON: Record<OrganizationState, string> = {
  active: 'is active. From there use start',
  maintenance_initialization: 'is in maintenance_initialization. From there use confirm or cancel',
  maintenance: 'is in maintenance. From there use wait or finish',
  other: 'is in a state other than those in organizations.states. Maintenance starts from active',
};

/** Changes the state and tells every process, or throws and says what is allowed instead. */
export async function transition(pillion: Pillion, id: string, name: Transition): Promise<void> {
  const { organizations } = pillion;
  const { from, to } = TRANSITIONS[name];
  if (await organizations.source.move(id, from, to)) return organizations.gate.expire();
  await requireState(pillion, id, name, from);
  throw new PillionError(
    `Cannot ${name}: the row of organization ${id} was not changed. Check its triggers and policies.`,
  );
}

/** Throws unless the organization has a row and, if `wanted` is given, is in that state. */
export async function requireState(pillion: Pillion, id: string, action: string, wanted?: KnownState): Promise<void> {
  const state = await pillion.organizations.stateOf(id);
  if (state === undefined) {
    throw new PillionError(`Cannot ${action}: there is no organization ${id}. Check the id and the database's URL.`);
  }
  if (wanted && state !== wanted) throw new PillionError(`Cannot ${action}: organization ${id} ${WAYS_ON[state]}.`);
}
