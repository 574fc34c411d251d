export const DATA_CONSISTENCIES = ['always', 'sticky', 'delayed'] as const;
export type DataConsistency = (typeof DATA_CONSISTENCIES)[number];

export function readsReplicas({ options }: { options: { dataConsistency?: DataConsistency } }): boolean {
  return options.dataConsistency === 'sticky' || options.dataConsistency === 'delayed';
}
