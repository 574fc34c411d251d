const KEY = 'pillion-theme';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const root = document.documentElement;

export function restoreTheme(): void {
  root.style.colorScheme = localStorage.getItem(KEY) ?? '';
}

/** Switching back to the system's theme follows the system again. */
export function offerThemes(onChange: () => void): void {
  const button = document.getElementById('theme')!;
  button.hidden = false;
  button.addEventListener('click', () => {
    const opposite = systemIsDark.matches ? 'light' : 'dark';
    localStorage.setItem(KEY, root.style.colorScheme === opposite ? '' : opposite);
    restoreTheme();
    onChange();
  });
  systemIsDark.addEventListener('change', onChange);
}
