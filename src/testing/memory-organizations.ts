import { SPELLINGS } from '../organizations/ids';
import type { Organizations } from '../organizations/organizations';
import type { KnownState, OrganizationRow, OrganizationSource } from '../organizations/source';

/** Stands in for the organizations table. Every organization exists, and is active until it is said not to be. */
export class MemoryOrganizations implements OrganizationSource {
  private readonly states = new Map<string, KnownState>();
  private readonly columns = new Map<string, OrganizationRow>();

  constructor(
    private readonly organizations: Organizations,
    private readonly onActive: (id: string) => Promise<void>,
  ) {}

  async set(id: string, state: KnownState, columns?: OrganizationRow): Promise<void> {
    this.states.set(id, state);
    if (columns) this.columns.set(id, columns);
    this.organizations.gate.expire();
    if (state === 'active') await this.onActive(id);
  }

  keyOf(id: string): string {
    return SPELLINGS[this.organizations.layout.idType](id) ?? id;
  }

  async idsInMaintenance(): Promise<string[]> {
    return [...this.states.keys()].filter((id) => this.stateOf(id) !== 'active');
  }

  async statesOf(ids: readonly string[]): Promise<Map<string, KnownState>> {
    return new Map(ids.map((id) => [id, this.stateOf(id)]));
  }

  async find(id: string): Promise<OrganizationRow> {
    const { idColumn, stateColumn, states } = this.organizations.layout;
    const state = this.stateOf(id);
    const value = states[state === 'maintenance_initialization' ? 'maintenanceInitialization' : state];
    return { [idColumn]: id, [stateColumn]: value, ...this.columns.get(id) };
  }

  async move(id: string, from: KnownState, to: KnownState): Promise<boolean> {
    if (this.stateOf(id) !== from) return false;
    await this.set(id, to);
    return true;
  }

  private stateOf(id: string): KnownState {
    return this.states.get(id) ?? 'active';
  }
}
