import uPlot from 'uplot';

type Point = [at: number, count: number];

const HEIGHT = 190;
const LIVE_SPAN_MS = 120_000;
/** Processes report every few seconds, so a rate over less than this would only show their rhythm. */
const RATE_WINDOW_MS = 9000;
const STEP_MS = { second: 0, minute: 60_000, day: 86_400_000 };

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const TIME_FORMATS = {
  second: new Intl.DateTimeFormat('en', { timeStyle: 'medium', hourCycle: 'h23' }),
  minute: new Intl.DateTimeFormat('en', { timeStyle: 'short', hourCycle: 'h23' }),
  day: new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' }),
};

/** Gives a function that draws them again, from the page's figures and colours as they are then. */
export function drawCharts(): () => void {
  const redraws = [...document.querySelectorAll<HTMLElement>('[data-chart]')].map(drawChart);
  return () => redraws.forEach((redraw) => redraw());
}

function drawChart(element: HTMLElement): () => void {
  const step = element.dataset.step as keyof typeof STEP_MS;
  const toPoints = step === 'second' ? ratesOfTotals() : (points: Point[]) => points;
  const read = (): uPlot.AlignedData => {
    const points = toPoints(
      JSON.parse(document.querySelector<HTMLDataElement>(`#${element.dataset.chart} data`)!.value),
    );
    return [points.map(([at]) => at), points.map(([, count]) => count)];
  };
  const chart = new uPlot(optionsFor(element, step), read(), element);
  new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: HEIGHT })).observe(element);
  return () => chart.setData(read());
}

/** Remembers each total that it is given, and gives the rates per second so far. */
function ratesOfTotals(): (latest: Point[]) => Point[] {
  let totals: Point[] = [];
  return (latest) => {
    const [now] = latest[0]!;
    totals = [...totals.filter(([at]) => at < now && at > now - LIVE_SPAN_MS - RATE_WINDOW_MS), ...latest];
    return totals.slice(1).map(([at, total], index) => {
      const [since, before] =
        totals.find(([earlier]) => earlier >= at - RATE_WINDOW_MS && earlier < at) ?? totals[index]!;
      return [at, Math.max(((total - before) * 1000) / (at - since), 0)];
    });
  };
}

function optionsFor(element: HTMLElement, step: keyof typeof STEP_MS): uPlot.Options {
  // A canvas cannot read the style sheet, so the element carries its colours.
  const colour = (property: 'color' | 'stroke' | 'fill' | 'outlineColor') => () => getComputedStyle(element)[property];
  const axis = {
    stroke: colour('color'),
    font: `11px ${getComputedStyle(element).fontFamily}`,
    ticks: { show: false },
  };
  const [time, margin] = [TIME_FORMATS[step], STEP_MS[step] / 2];
  const shape: uPlot.Series =
    step === 'second'
      ? { width: 2, fill: colour('fill') }
      : { width: 0, fill: colour('stroke'), paths: uPlot.paths.bars!({ size: [0.72, 40], radius: 0.2 }) };
  return {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [10, 22, 0, 0],
    ...(step === 'day' && { tzDate: (at) => uPlot.tzDate(new Date(at), 'UTC') }),
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: {
        range: (_, first, last) =>
          step === 'second'
            ? [(last ?? Date.now()) - LIVE_SPAN_MS, last ?? Date.now()]
            : [first - margin, last + margin],
      },
      y: { range: (_, __, highest) => [0, Math.max((highest ?? 0) * 1.1, 4)] },
    },
    axes: [
      { ...axis, size: 28, space: 80, grid: { show: false }, values: (_, times) => times.map((at) => time.format(at)) },
      {
        ...axis,
        size: 50,
        space: 36,
        grid: { stroke: colour('outlineColor'), width: 1 },
        values: (_, counts) => counts.map((count) => compact.format(count)),
      },
    ],
    series: [
      { value: (_, at) => (at === null ? '' : time.format(at)) },
      {
        ...shape,
        stroke: colour('stroke'),
        points: { show: false },
        value: (_, count) => count?.toLocaleString('en', { maximumFractionDigits: 1 }) ?? '',
      },
    ],
  };
}
