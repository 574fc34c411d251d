import type { Period } from '../../admin';
import { number } from './format';
import { Card } from './parts';

/** With `second`, each period holds the totals so far, and the browser works out the rates as they come. */
export type Step = 'second' | 'minute' | 'day';

const TITLES = { processed: 'Throughput', failed: 'Failures' };

/** The browser draws each chart from the figures beside it. */
export function Charts({ periods, step }: { periods: Period[]; step: Step }) {
  return (
    <div class="pair">
      {(['processed', 'failed'] as const).map((series) => {
        const points = JSON.stringify(periods.map((period) => [period.at, period[series]]));
        const total = periods.reduce((sum, period) => sum + period[series], 0);
        const caption = (
          <span id={`${series}-points`} class="muted" data-live>
            <data value={points}>
              {step !== 'second' && `${number(total)} in all · `}jobs per {step}
            </data>
          </span>
        );
        return (
          <Card title={TITLES[series]} aside={caption}>
            <div
              class={`chart ${series}`}
              data-chart={`${series}-points`}
              data-step={step}
              role="img"
              aria-label={`Jobs ${series} per ${step}`}
            />
          </Card>
        );
      })}
    </div>
  );
}
