import type { Pillion } from '../../pillion';
import * as is from '../../settings/rules';
import type { OrganizationId } from '../../worker/context-fields';
import type { AllClear, WaitOptions } from './all-clear';
import type { OrganizationStatus } from './status';
import type { Transition } from './transitions';

/** What an operator does. Each part is loaded on first use, so that a process which only enqueues does not pay for it. */
export class Maintenance {
  /** @internal */
  constructor(private readonly pillion: Pillion) {}

  /** From active to `maintenance_initialization`, in which jobs still run. */
  start(id: OrganizationId): Promise<void> {
    return this.move(id, 'start');
  }

  /** From `maintenance_initialization` to `maintenance`. With `wait`, it goes on as `wait` does. */
  async confirm(id: OrganizationId, options: { wait?: boolean } & WaitOptions = {}): Promise<AllClear | undefined> {
    const { wait, ...waitOptions } = options;
    const { WAIT_RULES } = require('./all-clear') as typeof import('./all-clear');
    is.check('maintenance.confirm', options, { wait: is.boolean, ...WAIT_RULES });
    // An option of the wait, given without it, would pass for an all-clear.
    const isWaiting = wait ?? Object.values(waitOptions).some((value) => value !== undefined);
    await this.move(id, 'confirm');
    return isWaiting ? this.wait(id, waitOptions) : undefined;
  }

  /** Resolves once no job of this organization runs or can start, in any process. Rejects rather than guess. */
  async wait(id: OrganizationId, options: WaitOptions = {}): Promise<AllClear> {
    const { WAIT_RULES, waitForAllClear } = require('./all-clear') as typeof import('./all-clear');
    is.check('maintenance.wait', options, WAIT_RULES);
    return waitForAllClear(this.pillion, this.keyOf(id), options);
  }

  /** From `maintenance_initialization` back to active. */
  cancel(id: OrganizationId): Promise<void> {
    return this.move(id, 'cancel');
  }

  /** From `maintenance` to active. The running processes then drain the buffer. */
  finish(id: OrganizationId): Promise<void> {
    return this.move(id, 'finish');
  }

  /** Returns dropped jobs to the buffer, and tells how many they were. The organization must have a row again. */
  async restore(id: OrganizationId): Promise<number> {
    const { requireState } = require('./transitions') as typeof import('./transitions');
    const { QueueManager } = require('./queue-manager') as typeof import('./queue-manager');
    await requireState(this.pillion, this.keyOf(id), 'restore');
    return new QueueManager(this.pillion).restore(this.keyOf(id));
  }

  /** An organization's state, and what waits in its buffer. */
  async status(id: OrganizationId): Promise<OrganizationStatus> {
    const { readStatuses } = require('./status') as typeof import('./status');
    return (await readStatuses(this.pillion, [this.keyOf(id)]))[0]!;
  }

  /** The status of every organization that is in a maintenance state, or has buffered or dropped jobs. */
  async list(): Promise<OrganizationStatus[]> {
    const { concernedIds, readStatuses } = require('./status') as typeof import('./status');
    const statuses = await readStatuses(this.pillion, await concernedIds(this.pillion));
    // The index of dropped buffers lasts as long as the newest of them.
    return statuses.filter(
      ({ state, buffered, dropped }) => state.startsWith('maintenance') || buffered > 0 || dropped,
    );
  }

  private async move(id: OrganizationId, name: Transition): Promise<void> {
    const { transition } = require('./transitions') as typeof import('./transitions');
    return transition(this.pillion, this.keyOf(id), name);
  }

  private keyOf(id: OrganizationId): string {
    return this.pillion.organizations.keyOf(id);
  }
}
