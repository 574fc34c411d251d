import { fetchPage } from './fetch-page';

export function offerSelectAll(): void {
  const all = document.querySelector<HTMLInputElement>('[data-select-all]');
  all?.addEventListener('change', () => {
    for (const box of document.querySelectorAll<HTMLInputElement>('[name=handle]')) box.checked = all.checked;
  });
}

/** Follows "Search on" and gathers the rows, until there is a page of them or the search is complete. */
export function continueSearch(): void {
  const matches = document.getElementById('matches');
  if (matches) void gather(matches);
}

async function gather(matches: HTMLElement): Promise<void> {
  const rows = matches.querySelector('tbody')!;
  matches.ariaBusy = 'true';
  const room = () => Number(matches.dataset.pageSize) - rows.children.length;
  while (room() > 0) {
    const next = matches.querySelector<HTMLAnchorElement>('[rel=next]');
    const more = next && (await fetchPage(`${next.href}&count=${room()}`))?.getElementById('matches');
    if (!more) break;
    rows.append(...more.querySelectorAll('tbody > tr'));
    matches.querySelector('footer')!.replaceWith(more.querySelector('footer')!);
  }
  matches.ariaBusy = 'false';
}
