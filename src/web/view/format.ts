const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const briefFloor = new Intl.NumberFormat('en', {
  notation: 'compact',
  maximumSignificantDigits: 3,
  roundingMode: 'floor',
});
const rough = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

type Unit = readonly [name: string, size: number];

const DURATIONS: Unit[] = [
  ['y', 365 * 86_400_000],
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
  ['ms', 1],
];
const SIZES: Unit[] = [
  ['GB', 2 ** 30],
  ['MB', 2 ** 20],
  ['kB', 2 ** 10],
  ['B', 1],
];

export const number = (value: number) => whole.format(value);
export const compact = (value: number) => (value < 100_000 ? whole : brief).format(value);
export const atLeast = (value: number) => `${(value < 100_000 ? whole : briefFloor).format(value)}+`;
export const decimal = (value: number) => (value < 10 ? rough : whole).format(value);
export const percent = (part: number, total: number) => `${decimal(total > 0 ? (100 * part) / total : 0)}%`;
export const duration = (ms: number) => inUnits(ms, DURATIONS);
export const bytes = (count: number) => inUnits(count, SIZES);

export function count(value: number, noun: string, plural = `${noun}s`): string {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

function inUnits(value: number, units: Unit[]): string {
  const [name, size] = units.find(([, size]) => value >= size) ?? units.at(-1)!;
  return `${decimal(value / size)}\u00a0${name}`;
}

export function relativeTime(at: number): string {
  const ahead = at - Date.now();
  if (Math.abs(ahead) < 1000) return 'now';
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"?|[[{]\s*[\]}]|[[\]{},:]|[^\s"[\]{},:]+/gs;
const MAX_INDENT = 12;
/** Indenting can make text many times longer. */
const MAX_LENGTH = 20_000;

/** Indents JSON without parsing it, so that 64-bit ids, `1.0` and text that has been cut short stay as they are. */
export function indentJson(json: string): string {
  if (json.length > MAX_LENGTH) return json;
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(Math.max(depth, 0), MAX_INDENT))}`;
  return (json.match(JSON_TOKEN) ?? [])
    .map((token) => {
      if (token === '[' || token === '{') depth++;
      if (token === ']' || token === '}') depth--;
      if (token === '[' || token === '{' || token === ',') return token + newLine();
      if (token === ']' || token === '}') return newLine() + token;
      return token === ':' ? ': ' : token;
    })
    .join('');
}
