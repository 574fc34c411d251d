import type { Context as HonoContext } from 'hono';
import type { Admin } from '../admin';

export interface Environment {
  Bindings: {
    admin: Admin;
    readOnly: boolean;
    /** The request as the surrounding framework has it. */
    original: unknown;
    /** The last segment of the mount point, if the address lacks the slash after it that relative links need. */
    addSlashTo: string | undefined;
  };
}

export type Context = HonoContext<Environment>;
