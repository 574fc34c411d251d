import { fetchPage } from './fetch-page';

const KEY = 'pillion-paused';
const INTERVAL_MS = 2000;
/** A page that is slow to render is asked for less often. */
const REST_PER_MS = 5;

/** Replaces the parts marked `data-live` as the server's page changes. Lists of jobs stay still under the pointer. */
export function keepFresh(onRefresh: () => void): void {
  if (!document.querySelector('main [data-live]')) return;
  const button = document.getElementById('refreshing')!;
  let isPaused = sessionStorage.getItem(KEY) === 'true';
  const show = (state: 'Live' | 'Paused' | 'Offline') => {
    button.textContent = button.dataset.state = state;
    button.ariaPressed = String(!isPaused);
  };
  show(isPaused ? 'Paused' : 'Live');
  button.hidden = false;
  button.addEventListener('click', () => {
    isPaused = !isPaused;
    sessionStorage.setItem(KEY, String(isPaused));
    show(isPaused ? 'Paused' : 'Live');
  });

  async function refresh() {
    const began = performance.now();
    if (!isPaused && !document.hidden) {
      const fresh = await fetchPage(location.href);
      if (!isPaused) {
        show(fresh ? 'Live' : 'Offline');
        for (const part of document.querySelectorAll('[data-live]')) update(part, fresh?.getElementById(part.id));
        onRefresh();
      }
    }
    setTimeout(() => void refresh(), Math.max(INTERVAL_MS, (performance.now() - began) * REST_PER_MS));
  }
  setTimeout(() => void refresh(), INTERVAL_MS);
}

/** It leaves alone what is being pressed or selected, and keeps the keyboard's place. */
function update(part: Element, fresh: Element | null | undefined): void {
  const selection = getSelection();
  const isInUse = part.matches(':active') || (selection?.type === 'Range' && selection.containsNode(part, true));
  if (!fresh || isInUse || fresh.innerHTML === part.innerHTML) return;

  const focused = part.contains(document.activeElement) ? document.activeElement! : undefined;
  const controlsLike = (control: Element) =>
    [...part.querySelectorAll<HTMLElement>('a, button')].filter((other) => targetOf(other) === targetOf(control));
  const position = focused && controlsLike(focused).findIndex((control) => control === focused);
  part.replaceChildren(...fresh.childNodes);
  if (focused) controlsLike(focused)[position!]?.focus({ preventScroll: true });
}

function targetOf(control: Element): string | null {
  return control.getAttribute('href') ?? control.getAttribute('formaction');
}
