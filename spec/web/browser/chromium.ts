import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core';
import { which } from '../../../bin/setup/programs';
import { onCleanup } from '../../support';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** One Chromium for the file. The function opens a tab, which fails the test if a script or the content policy complains. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    const executablePath = (process.env.TEST_CHROMIUM ? [process.env.TEST_CHROMIUM] : NAMES)
      .map((name) => which(name))
      .find(Boolean);
    if (!executablePath) throw new Error('Chromium was not found. Install it, or set TEST_CHROMIUM to its path.');
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    onCleanup(() => browser.close());
  });

  return async (options?: BrowserContextOptions) => {
    const page = await browser.newPage(options);
    const complaints: string[] = [];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
    // Left to the end of the test, an open page would go on asking a server that has been closed.
    return Object.assign(page, {
      async expectNoComplaints() {
        await page.close();
        expect(complaints).toEqual([]);
      },
    });
  };
}
