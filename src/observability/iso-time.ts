// A busy process prints the same few seconds over and over, and Date is slow at it.
const printedSeconds = new Map<number, string>();

/** Epoch milliseconds as `Date.toISOString` writes them. */
export function isoTime(epochMs: number): string {
  const second = Math.floor(epochMs / 1000);
  let prefix = printedSeconds.get(second);
  if (prefix === undefined) {
    if (printedSeconds.size >= 16) printedSeconds.clear();
    printedSeconds.set(second, (prefix = new Date(second * 1000).toISOString().slice(0, -4)));
  }
  return `${prefix}${String(Math.floor(epochMs) - second * 1000).padStart(3, '0')}Z`;
}
