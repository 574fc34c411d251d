import { raw } from 'hono/html';
import type { Child } from 'hono/jsx';
import { stream } from 'hono/streaming';
import type { ChangeOptions, Outcome } from '../../admin';
import type { Context } from '../context';
import { number } from '../view/format';
import { documentOf, type Page } from '../view/layout';
import { Bar } from '../view/parts';
import { explain } from './failure';

const STEPS_GO_HERE = '<!--steps-->';
const STEP_INTERVAL_MS = 250;

interface Work {
  run: (options: ChangeOptions) => Promise<Outcome>;
  describe: (outcome: Outcome) => string;
  /** Where to go afterwards. */
  next: string;
}

/**
 * Does long work while its page loads, writing a step now and then, of which the style sheet shows the last. Nothing
 * is kept between requests, so it works behind a load balancer, and leaving the page stops the work.
 */
export function streamProgress(c: Context, page: Page, { run, describe, next }: Work): Response {
  const content = (
    <div class="dialog card steps" role="status">
      {raw(STEPS_GO_HERE)}
    </div>
  );
  const [opening, closing] = documentOf(c, page, content).split(STEPS_GO_HERE) as [string, string];
  c.header('Content-Type', 'text/html; charset=utf-8');
  // Or compression middleware and nginx would hold the steps back.
  c.header('Cache-Control', 'no-store, no-transform');
  c.header('X-Accel-Buffering', 'no');

  return stream(c, async (body) => {
    const left = new AbortController();
    body.onAbort(() => left.abort());
    const step = (text: string, button: string, detail?: Child) =>
      body.write(
        `${
          (
            <div>
              <strong>{text}</strong>
              {detail}
              <a class="button" href={next}>
                {button}
              </a>
            </div>
          ) as string
        }`,
      );

    let lastStepAt = -Infinity;
    const onProgress: ChangeOptions['onProgress'] = ({ examined, total, ...outcome }) => {
      if (performance.now() - lastStepAt < STEP_INTERVAL_MS) return;
      lastStepAt = performance.now();
      void step(
        describe(outcome),
        'Stop',
        <>
          <Bar value={examined} max={total} label="Examined" />
          <small>
            Examined {number(examined)} of {number(total)}. Leaving this page stops the work.
          </small>
        </>,
      );
    };

    await body.write(opening);
    const result = await run({ signal: left.signal, onProgress }).then(
      describe,
      (error) => `Stopped part of the way. ${explain(c, error)}`,
    );
    await step(result, 'Continue');
    await body.write(closing);
  });
}
