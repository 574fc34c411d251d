export type MaintenanceState = 'maintenance_initialization' | 'maintenance';
export type KnownState = 'active' | MaintenanceState;
/** `other` is any value that maintenance has nothing to do with, such as unconfirmed. */
export type OrganizationState = KnownState | 'other';

/** An organization's row, with every column. */
export type OrganizationRow = Record<string, unknown>;

/** Where organizations are read from: a table, or a stand-in for tests. Ids are given and returned as `keyOf` spells them. */
export interface OrganizationSource {
  /** The one spelling of an id, or undefined if no organization can have it. */
  keyOf(id: string): string | undefined;
  /** Every organization that is in one of the two states, with no limit. */
  idsInMaintenance(): Promise<string[]>;
  /** An id that is missing from the result definitely has no row. */
  statesOf(ids: readonly string[]): Promise<Map<string, OrganizationState>>;
  find(id: string): Promise<OrganizationRow | null>;
  /** Changes the state if it is `from`, and tells whether it was. */
  move(id: string, from: KnownState, to: KnownState): Promise<boolean>;
  /** A value that changes whenever the row does. */
  versionOf?(id: string): Promise<string | undefined>;
  /** Calls `onChange` for each change until the function that it gives is called, or until it calls `onEnd`. */
  listen?(onChange: () => void, onEnd: () => void): Promise<() => void>;
}

export function isMaintenanceState(state: string | undefined): state is MaintenanceState {
  return state === 'maintenance' || state === 'maintenance_initialization';
}
