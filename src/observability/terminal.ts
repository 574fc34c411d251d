import { styleText } from 'node:util';
import type { DestinationStream } from 'pino';
import { printable } from '../support/printable';

type Style = Parameters<typeof styleText>[0];

const SEVERITY_STYLES: Record<string, Style> = { INFO: 'green', WARN: 'yellow', ERROR: 'red', FATAL: 'red' };
// Of a job's own lines, a person needs no more than the message and these.
const JOB_FIELDS = new Set(['args', 'queue', 'retry_in_s']);

/** Turns JSON log lines into lines for people. */
export function terminalStream(): DestinationStream {
  const paint = (style: Style, text: string) => (process.stdout.hasColors() ? styleText(style, text) : text);
  return {
    write(json) {
      const {
        time,
        severity,
        message = '',
        pid: _pid,
        'exception.class': errorClass,
        'exception.message': errorMessage,
        'exception.backtrace': backtrace = [],
        ...fields
      } = JSON.parse(json) as Record<string, string> & { 'exception.backtrace'?: string[] };
      const details = Object.entries(fields)
        .filter(([name]) => !fields.job_status || JOB_FIELDS.has(name))
        .map(([name, value]) => ` ${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
      const lines = [
        `${paint('dim', new Date(time!).toTimeString().slice(0, 8))} ` +
          `${paint(SEVERITY_STYLES[severity!] ?? 'dim', printable(severity!).padEnd(5))} ` +
          `${printable(String(message))}${paint('dim', printable(details.join('')))}`,
        ...(errorClass ? [`  ${paint('red', printable(`${errorClass}: ${errorMessage}`))}`] : []),
        ...backtrace.slice(0, 5).map((frame) => `    ${paint('dim', printable(frame))}`),
      ];
      process.stdout.write(`${lines.join('\n')}\n`);
    },
  };
}
