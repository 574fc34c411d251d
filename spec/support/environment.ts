import { forgetOutsideServers } from '../../bin/setup/servers';

// Also when jest is started directly, as an editor does.
forgetOutsideServers();
