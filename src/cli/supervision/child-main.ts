// The entry of a process that `pillion cluster` or `pillion --watch` starts.
import { runAndExit } from '../exit';
import { serve } from '../serve';
import { Signals } from '../signals';
import type { Assignment } from './messages';
import { SupervisorLink } from './supervisor-link';

const { flags, title, servesEndpoints } = JSON.parse(process.argv[2]!) as Assignment;
process.title = title;

void runAndExit(async () => {
  const signals = new Signals();
  const link = new SupervisorLink(servesEndpoints);
  await serve(flags, signals, link);
  await link.signOff();
});
