/** The known name that `name` is most likely a slip for, if any is close. */
export function closestName(name: string, known: readonly string[]): string | undefined {
  const plain = (word: string) => word.slice(0, 100).toLowerCase().replaceAll(/[_-]/g, '');
  const ranked = known.map((candidate) => ({ candidate, distance: editDistance(plain(name), plain(candidate)) }));
  const [best] = ranked.sort((a, b) => a.distance - b.distance);
  return best && best.distance <= Math.min(2, name.length / 3) ? best.candidate : undefined;
}

/** How many letters must be added, dropped, changed or swapped with a neighbour to make `a` into `b`. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, column) => column)];
  for (let i = 0; i < a.length; i++) {
    const above = rows[i]!;
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const bySwap = a[i] === b[j - 1] && a[i - 1] === b[j] ? rows[i - 1]![j - 1]! + 1 : Infinity;
      row.push(Math.min(row[j]! + 1, above[j + 1]! + 1, above[j]! + Number(a[i] !== b[j]), bySwap));
    }
    rows.push(row);
  }
  return rows[a.length]![b.length]!;
}
