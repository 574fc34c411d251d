import { CommanderError } from 'commander';
import { describeFailure, ExitError } from './failure';

/** Runs one command and ends the process, since a loaded application may hold timers and connections for ever. */
export async function runAndExit(command: () => Promise<unknown>): Promise<never> {
  process.stdout.on('error', ignoreClosedPipe);
  process.once('beforeExit', () => {
    process.stderr.write('pillion: the application awaits a promise that nothing is left to settle\n');
    process.exitCode = 1;
  });

  try {
    await command();
  } catch (error) {
    // Commander has printed its own help, version or complaint.
    if (!(error instanceof CommanderError)) process.stderr.write(describeFailure(error));
    process.exitCode = error instanceof CommanderError || error instanceof ExitError ? error.exitCode : 1;
  }
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  process.exit();
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write('', resolve));
}

/** A reader such as `head` may leave before the output ends. */
function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
}
