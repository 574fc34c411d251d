/** The sum of a metric's samples that have these labels, in Prometheus's text. Undefined if there are none. */
export function sumOf(text: string, name: string, labels: Record<string, string | number> = {}) {
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  const values = text
    .split('\n')
    .filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((pair) => line.includes(pair)))
    .map((line) => Number(line.split(' ').at(-1)));
  return values.length > 0 ? values.reduce((sum, value) => sum + value) : undefined;
}

export async function get(port: number | undefined, path: string, options?: RequestInit) {
  const response = await fetch(`http://127.0.0.1:${port}${path}`, options);
  return { status: response.status, body: await response.text(), type: response.headers.get('content-type') };
}
