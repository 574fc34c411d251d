import { escapeIdentifier } from 'pg';
import type { TableLayout } from './options';

/** The channel on which changes of state are announced. */
export const CHANNEL = 'pillion_organizations';

/** The layout's names, quoted for SQL. */
export function sqlNames({ table, idColumn, stateColumn }: TableLayout) {
  return {
    table: table.split('.').map(escapeIdentifier).join('.'),
    id: escapeIdentifier(idColumn),
    state: escapeIdentifier(stateColumn),
  };
}
