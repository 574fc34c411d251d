import type { Database } from '../database/database';
import { PillionError, show } from '../errors';
import { type Settings } from '../settings/settings';
import { defined } from '../support/defined';
import { isOrganizationId, type OrganizationId } from '../worker/context-fields';
import { Gate } from './gate';
import { DEFAULT_LAYOUT, type OrganizationOptions, type TableLayout } from './options';
import { SharedReads } from './shared-reads';
import {
  isMaintenanceState,
  type MaintenanceState,
  type OrganizationRow,
  type OrganizationSource,
  type OrganizationState,
} from './source';

/** What one instance knows of organizations: where their states are, and for whom maintenance is enforced. */
export class Organizations {
  /** @internal */
  readonly gate = new Gate(() => this.source.idsInMaintenance());
  private readonly states = new SharedReads(async (keys) => this.source.statesOf(keys));
  private replacement: OrganizationSource | undefined;
  private table: { source: OrganizationSource; madeFrom: unknown[] } | undefined;
  private exemptKeys: Set<string | undefined> | undefined;

  /** @internal */
  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
  ) {
    settings.onChange(() => this.reconsider());
  }

  /** @internal */
  get isConfigured(): boolean {
    return this.replacement !== undefined || Boolean(this.settings.current.organizations);
  }

  /** @internal */
  get options(): OrganizationOptions {
    const { organizations } = this.settings.current;
    return typeof organizations === 'object' ? organizations : {};
  }

  /** @internal */
  get layout(): TableLayout {
    return { ...DEFAULT_LAYOUT, ...defined(this.options) };
  }

  /** @internal Throws if the settings name none. */
  get source(): OrganizationSource {
    return this.replacement ?? (this.table ??= { source: this.openTable(), madeFrom: this.tableSettings }).source;
  }

  /**
   * Reads states from `source` in place of Postgres, or with undefined, no longer. Call `gate.expire` after a change.
   * @internal
   */
  replaceSource(source: OrganizationSource | undefined): void {
    this.replacement = source;
    this.gate.expire();
    this.settings.refresh();
  }

  /** @internal The spelling of an id that the other methods take. Throws for one that no organization can have. */
  keyOf(id: OrganizationId): string {
    const key = isOrganizationId(id) ? this.source.keyOf(String(id)) : undefined;
    if (key !== undefined) return key;
    throw new PillionError(
      `${show(id)} is not an organization's id: organizations.idType is ${show(this.layout.idType)}.`,
    );
  }

  /**
   * Whether the gate alone shows that this organization is in no maintenance state. Nearly every job ends here.
   * @internal
   */
  isKnownToBeClear(id: string): boolean {
    const { gate } = this;
    return gate.isFresh && (gate.ids.size === 0 || !gate.ids.has(this.source.keyOf(id)!));
  }

  /** @internal The state that is enforced on this organization's jobs now, if any. Throws if that cannot be known. */
  async enforcedState(id: string): Promise<MaintenanceState | undefined> {
    const { gate } = this;
    // The keeper finds out when Postgres is back. Meanwhile jobs must not fill the slots, waiting for timeouts.
    if (gate.failure !== undefined && gate.keepers.size > 0) throw gate.failure;
    const listed = gate.isFresh ? gate.ids : await gate.load();
    const key = this.source.keyOf(id);
    return key !== undefined && listed.has(key) ? this.enforcedStateOfRow(key) : undefined;
  }

  /** Whether the organization is in one of the two maintenance states, and that is enforced. */
  async isUnderMaintenance(id: OrganizationId): Promise<boolean> {
    if (!this.isConfigured) return false;
    const key = this.keyOf(id);
    // Without a keeper, nothing tells the gate of a change.
    const state = this.gate.keepers.size > 0 ? this.enforcedState(key) : this.enforcedStateOfRow(key);
    return (await state) !== undefined;
  }

  /** @internal The state in the row, read after this call. Undefined means that there definitely is no such row. */
  async stateOf(key: string): Promise<OrganizationState | undefined> {
    try {
      return await this.states.read(key);
    } catch (error) {
      this.gate.noteFailure(error);
      throw error;
    }
  }

  /** @internal The enforcement flag. */
  async isEnforced(key: string): Promise<boolean> {
    const { enforce = true, exempt = [] } = this.options;
    if ((this.exemptKeys ??= new Set(exempt.map((id) => this.source.keyOf(String(id))))).has(key)) return false;
    const isOn: unknown = typeof enforce === 'function' ? await enforce(key) : enforce;
    if (typeof isOn === 'boolean') return isOn;
    throw new PillionError(`organizations.enforce gave ${show(isOn)} for organization ${key}. Return true or false.`);
  }

  /** @internal */
  async find(id: string): Promise<OrganizationRow | null> {
    const key = this.source.keyOf(id);
    return key === undefined ? null : this.source.find(key);
  }

  private async enforcedStateOfRow(key: string): Promise<MaintenanceState | undefined> {
    const state = await this.stateOf(key);
    return isMaintenanceState(state) && (await this.isEnforced(key)) ? state : undefined;
  }

  private get tableSettings(): unknown[] {
    const { organizations, database } = this.settings.current;
    return [organizations, database];
  }

  private openTable(): OrganizationSource {
    if (!this.isConfigured || !this.database.isConfigured) {
      const missing = this.isConfigured ? 'database' : 'organizations';
      throw new PillionError(
        `The option ${missing} is not set. Maintenance mode needs configure({ database: { url }, organizations: true }).`,
      );
    }
    // Loaded only now, so that a process which never reads the table does not pay for pg.
    const { OrganizationTable } = require('./table') as typeof import('./table');
    return new OrganizationTable(this.database, this.layout);
  }

  private reconsider(): void {
    this.exemptKeys = undefined;
    if (!this.table?.madeFrom.some((setting, index) => setting !== this.tableSettings[index])) return;
    this.table = undefined;
    this.gate.expire();
  }
}
