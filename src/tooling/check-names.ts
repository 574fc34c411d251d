import * as is from '../settings/rules';

export const CHECK_NAMES = ['idempotent', 'feature_category', 'urgency', 'cron', 'queue'] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

export type CheckExceptions = { readonly [Name in CheckName]?: readonly string[] };

export const CHECK_EXCEPTIONS_RULE = is.shape<Record<string, unknown>>(
  Object.fromEntries(CHECK_NAMES.map((name) => [name, is.listOf(is.text)])),
);
