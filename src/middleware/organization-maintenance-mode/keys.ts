import type { Hold } from '../holds/hold';

/** An organization's buffer, as a hold. */
export function bufferOf(id: string): Hold {
  return { kind: 'maintenance', name: id };
}

/** The keys beside the buffers. The Lua files here and the Ruby file in the docs build the same. */
export const maintenanceKeys = {
  lease: (id: string) => `pillion:maintenance:lease:${id}`,
  dropped: (id: string) => `pillion:maintenance:dropped:${id}`,
  droppedIndex: 'pillion:maintenance:dropped',
  rollCalls: 'pillion:maintenance:roll_calls',
  answers: (rollCall: string) => `pillion:maintenance:answers:${rollCall}`,
  exiting: (id: string) => `pillion:maintenance:exiting:${id}`,
  since: 'pillion:maintenance:since',
  unattributed: 'pillion:maintenance:unattributed',
} as const;

/** Payload fields. */
export const RESUME_FLAG = 'organization_maintenance_mode_resume';
export const BUFFERED_AT = 'organization_maintenance_mode_buffered_at';

/** Set in the heartbeat of a process that answers roll calls. */
export const HEARTBEAT_FLAG = 'organization_maintenance_mode';
