import type { Child } from 'hono/jsx';
import type { Context } from '../context';
import { here, pageNumber } from '../query';
import { number } from './format';
import { Card, Empty } from './parts';

const ROWS = 100;

export interface Column<Row> {
  title: string;
  /** Shown instead of the title. */
  heading?: Child;
  /** On a phone, a `wide` cell has a line to itself, and an `actions` or `select` cell no label. */
  kind?: 'wide' | 'number' | 'actions' | 'select';
  cell: (row: Row) => Child;
}

interface Props<Row> {
  rows: readonly Row[];
  columns: (Column<Row> | false)[];
}

export function Table<Row>({ rows, columns }: Props<Row>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <table class="grid">
      <thead>
        <tr>
          {shown.map(({ title, heading, kind }) => (
            <th scope="col" class={kind}>
              <span>{heading ?? title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {shown.map(({ title, kind, cell }) => (
              <td class={kind} data-label={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The page of `rows` that the address asks for. */
export function Listing<Row>({ c, rows, columns, empty }: Props<Row> & { c: Context; empty: Child }) {
  const page = Math.min(pageNumber(c), Math.ceil(rows.length / ROWS));
  return (
    <Card>
      {rows.length === 0 ? (
        <Empty>{empty}</Empty>
      ) : (
        <Table rows={rows.slice((page - 1) * ROWS, page * ROWS)} columns={columns} />
      )}
      {rows.length > ROWS && <Pager c={c} page={page} size={ROWS} total={rows.length} />}
    </Card>
  );
}

export function Pager({ c, page, size, total }: { c: Context; page: number; size: number; total: number }) {
  const last = Math.ceil(total / size);
  const steps = { First: 1, Previous: page - 1, Next: page + 1, Last: last };
  return (
    <footer>
      <span>
        {number((page - 1) * size + 1)}–{number(Math.min(page * size, total))} of {number(total)}
      </span>
      {last > 1 && (
        <nav class="tools" aria-label="Pages">
          {Object.entries(steps).map(([label, to]) => (
            <a class="button" href={to >= 1 && to <= last && to !== page ? here(c, { page: to }) : undefined}>
              {label}
            </a>
          ))}
        </nav>
      )}
    </footer>
  );
}
