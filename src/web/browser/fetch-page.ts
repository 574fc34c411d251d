const PATIENCE_MS = 15_000;

/** A page as the server would render it now. Nothing if the server does not answer, or answers with a failure. */
export async function fetchPage(address: string): Promise<Document | undefined> {
  try {
    // Unlike the page's own address, this one has no credentials, which `fetch` refuses.
    const { pathname, search } = new URL(address);
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(location.origin + pathname + search, {
      headers: { 'Pillion-Refresh': '1' },
      redirect: 'error',
      signal,
    });
    return response.ok ? new DOMParser().parseFromString(await response.text(), 'text/html') : undefined;
  } catch {
    return undefined;
  }
}
