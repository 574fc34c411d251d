import type { Child, PropsWithChildren } from 'hono/jsx';
import type { Context } from '../context';
import { entriesOf, here, type Query } from '../query';
import { relativeTime } from './format';

export type Tone = 'good' | 'warning' | 'bad' | 'accent';

export function Card({ title, aside, children }: PropsWithChildren<{ title?: string; aside?: Child }>) {
  return (
    <section class="card">
      {title && (
        <header>
          <h2>{title}</h2>
          {aside}
        </header>
      )}
      {children}
    </section>
  );
}

export function Badge({ tone, children }: PropsWithChildren<{ tone?: Tone }>) {
  return <span class={`badge ${tone ?? ''}`}>{children}</span>;
}

export function Empty({ children }: PropsWithChildren) {
  return <p class="empty">{children}</p>;
}

export function Tile({ label, value, note, href }: { label: string; value: string; note?: Child; href?: string }) {
  const Tag = href ? 'a' : 'div';
  return (
    <Tag class="card tile" href={href}>
      <span>{label}</span>
      <strong>{value}</strong>
      <small>{note}</small>
    </Tag>
  );
}

export function Bar({ value, max, label, tone }: { value: number; max: number; label: string; tone?: Tone }) {
  return <progress class={tone} value={value} max={Math.max(max, 1)} aria-label={label} />;
}

/** A payload may give any number as a time, including one that no date has. */
export function Time({ at, exact }: { at: number | Date | undefined; exact?: boolean }) {
  const date = new Date(at ?? NaN);
  if (Number.isNaN(+date)) return <span class="muted">–</span>;
  const text = date
    .toISOString()
    .replace('T', ' ')
    .replace(/\.\d+Z/, ' UTC');
  return (
    <time datetime={date.toISOString()} title={text}>
      {relativeTime(+date)}
      {exact && <small>{text}</small>}
    </time>
  );
}

export type Fact = [name: string, value: Child];

/** Facts with no value are left out. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl>
      {facts.map(
        ([name, value]) =>
          value != null &&
          value !== false && (
            <div>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A change is all in its address, and has no body for the application's parsers to take. */
export function Action({ to, tone, children }: PropsWithChildren<{ to: string; tone?: Tone }>) {
  return (
    <form method="post">
      <button formaction={to} class={tone}>
        {children}
      </button>
    </form>
  );
}

export function HiddenFields({ query }: { query: Query }) {
  return (
    <>
      {entriesOf(query).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
    </>
  );
}

/** Links that set one parameter of the page being shown. */
export function Tabs(props: { c: Context; name: string; current: string; choices: Record<string, { label: string }> }) {
  const { c, name, current, choices } = props;
  return (
    <nav class="tabs" aria-label={name}>
      {Object.entries(choices).map(([value, { label }]) => (
        <a href={here(c, { [name]: value, page: undefined })} aria-current={value === current ? 'true' : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
