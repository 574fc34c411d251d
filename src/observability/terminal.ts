import path from 'node:path';
import { styleText } from 'node:util';
import type { DestinationStream } from 'pino';
import { printable } from '../support/printable';

type Style = Parameters<typeof styleText>[0];

const SEVERITY_STYLES: Record<string, Style> = { INFO: 'green', WARN: 'yellow', ERROR: 'red', FATAL: 'red' };
// Of a job's own lines, a person needs no more than the message and these.
const JOB_FIELDS = new Set(['args', 'queue', 'retry_in_s']);
const OWN_FOLDER = path.join(__dirname, '..', path.sep);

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
      // Pillion's own lines about one job: its start or end, or something that a feature did to it.
      const isOfJob = fields.job_status ?? fields.job_event;
      const details = Object.entries(fields)
        .filter(([name]) => !isOfJob || JOB_FIELDS.has(name))
        .map(([name, value]) => ` ${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
      const lines = [
        `${paint('dim', new Date(time!).toTimeString().slice(0, 8))} ` +
          `${paint(SEVERITY_STYLES[severity!] ?? 'dim', printable(severity!).padEnd(5))} ` +
          `${printable(String(message))}${paint('dim', printable(details.join('')))}`,
        ...(errorClass ? [`  ${paint('red', printable(`${errorClass}: ${errorMessage}`))}`] : []),
        ...framesToShow(backtrace).map((frame) => `    ${paint('dim', printable(frame))}`),
      ];
      process.stdout.write(`${lines.join('\n')}\n`);
    },
  };
}

/** The application's frames. Those of Pillion and Node.js are shown only where there are no others. */
function framesToShow(backtrace: string[]): string[] {
  const frames = backtrace.filter((frame) => !frame.includes(OWN_FOLDER) && !/[( ]node:|<anonymous>\)$/.test(frame));
  return (frames.length > 0 ? frames : backtrace).slice(0, 5);
}
