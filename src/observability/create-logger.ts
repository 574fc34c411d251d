import { type DestinationStream, destination, type Logger, pino } from 'pino';
import { processWide } from '../support/global';
import { isoTime } from './iso-time';

const MAX_GATHERED_CHARACTERS = 65_536;

/** JSON lines with GitLab's field names, or readable lines on a terminal. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      messageKey: 'message',
      base: { pid: process.pid },
      timestamp: () => `,"time":"${isoTime(Date.now())}"`,
      formatters: { level: (label) => ({ severity: label.toUpperCase() }) },
    },
    processWide('stdout', () =>
      process.stdout.isTTY
        ? (require('./terminal') as typeof import('./terminal')).terminalStream()
        : gatheringStdout(),
    ),
  );
}

/** Writes the lines of one turn of the event loop in one system call, and what is left when the process exits. */
function gatheringStdout(): DestinationStream {
  const stdout = destination({ dest: 1, sync: true });
  let gathered = '';
  const flush = () => {
    if (gathered) stdout.write(gathered);
    gathered = '';
  };
  process.on('exit', flush);
  return {
    write(line) {
      if (!gathered) setImmediate(flush);
      gathered += line;
      if (gathered.length > MAX_GATHERED_CHARACTERS) flush();
    },
  };
}
