import { PillionError } from '../../errors';
import { isOutage } from '../../redis/errors';
import type { Context } from '../context';
import { documentOf, type Page } from '../view/layout';
import { Card, Empty } from '../view/parts';

/** What a visitor is told. An unexpected error may hold anything, so its text goes to the log alone. */
export function explain(c: Context, error: unknown): string {
  if (error instanceof PillionError) return error.message;
  void c.env.admin.pillion.reportError(error);
  return 'The dashboard met an unexpected error. Its log has the details.';
}

export function failurePage(c: Context, error: Error): Response {
  const status = error instanceof PillionError ? (isOutage(error) ? 503 : 400) : 500;
  return messagePage(c, { title: 'That did not work', status }, explain(c, error));
}

export function notFoundPage(c: Context, message: string): Response {
  return messagePage(c, { title: 'Not found', status: 404 }, message);
}

/** It asks Redis nothing, since Redis may be what failed. */
function messagePage(c: Context, page: Page, message: string): Response {
  return c.html(
    documentOf(
      c,
      page,
      <Card>
        <Empty>{message}</Empty>
      </Card>,
    ),
    page.status,
  );
}
