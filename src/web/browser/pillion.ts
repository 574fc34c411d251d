// Every page works without this script, apart from its charts.
import { drawCharts } from './charts';
import { keepFresh } from './refresh';
import { continueSearch, offerSelectAll } from './jobs';
import { offerThemes, restoreTheme } from './theme';

restoreTheme();

document.addEventListener('DOMContentLoaded', () => {
  const redraw = drawCharts();
  offerThemes(redraw);
  offerSelectAll();
  continueSearch();
  keepFresh(redraw);
  const current = document.querySelector<HTMLElement>('aside [aria-current]');
  // On a phone the sections are one row, which scrolls.
  current?.parentElement!.scrollTo({ left: current.offsetLeft - (innerWidth - current.offsetWidth) / 2 });
});
