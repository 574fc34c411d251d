/** The name of the harness's own connection, whose scripts do not count. */
const HARNESS_CLIENT = 'bench-harness';
const SCRIPT_TARGET_MS = 10;
const LOGGED_FROM_MICROSECONDS = 1000;

/**
 * Empties Redis's SLOWLOG. The function that it gives reads the longest script since, in milliseconds, or 0 if none
 * was long enough to be logged. It prints how a script over the target was called.
 */
async function watchScripts(redis) {
  await redis.config('SET', 'slowlog-log-slower-than', LOGGED_FROM_MICROSECONDS);
  await redis.config('SET', 'slowlog-max-len', 1_000_000);
  await redis.slowlog('RESET');

  return async () => {
    const [longest] = (await redis.slowlog('GET', await redis.slowlog('LEN')))
      .map(([, , microseconds, command, , client]) => ({ milliseconds: microseconds / 1000, command, client }))
      .filter(({ command, client }) => /^(eval|fcall)/i.test(command[0]) && client !== HARNESS_CLIENT)
      .toSorted((a, b) => b.milliseconds - a.milliseconds);
    if (longest?.milliseconds > SCRIPT_TARGET_MS) {
      console.error(`  (longest script: ${JSON.stringify(longest.command.join(' ').slice(0, 200))})`);
    }
    return longest?.milliseconds ?? 0;
  };
}

module.exports = { HARNESS_CLIENT, SCRIPT_TARGET_MS, watchScripts };
