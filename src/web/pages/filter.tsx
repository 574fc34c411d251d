import type { JobFilter, Scope } from '../../admin';
import type { Context } from '../context';
import { link } from '../query';
import { HiddenFields } from '../view/parts';
import { jobsIn } from '../view/places';

export type Filter = { [Name in keyof JobFilter]: string };

export const FILTER_LABELS: Record<keyof JobFilter, string> = {
  text: 'Any text',
  class: 'Exact class',
  error: 'Error',
  organization: 'Organization',
  jid: 'Job ID',
};

/** The fields that were filled in. */
export function filterFrom(c: Context): Filter {
  const given = Object.keys(FILTER_LABELS).map((name) => [name, c.req.query(name)?.trim()]);
  return Object.fromEntries(given.filter(([, value]) => value));
}

export const isEmpty = (filter: Filter) => Object.keys(filter).length === 0;

export function FilterForm({ scope, filter }: { scope: Scope; filter: Filter }) {
  return (
    <form class="filter" action={link('jobs')} role="search">
      <HiddenFields query={{ in: scope }} />
      {Object.entries(FILTER_LABELS).map(([name, label]) => (
        <label>
          {label}
          <input
            type="search"
            name={name}
            value={filter[name as keyof Filter]}
            autocomplete="off"
            autocapitalize="off"
          />
        </label>
      ))}
      <div class="tools">
        <button class="accent">Search</button>
        {!isEmpty(filter) && (
          <a class="button" href={jobsIn(scope)}>
            Clear
          </a>
        )}
      </div>
    </form>
  );
}
