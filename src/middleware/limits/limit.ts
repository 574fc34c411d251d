import type { LuaModule } from '../../redis/script';
import type { HoldKind } from '../holds/hold';
import type { LimitScope } from './scope';

export type LimitKind = Exclude<HoldKind, 'maintenance'>;

/** The numbers that a limit's Lua policy works with. */
export type Terms = readonly number[];

/** One worker's limit of one kind. */
export interface Limit {
  readonly per: LimitScope | undefined;
  /** It never rejects. */
  terms(): Terms | Promise<Terms>;
}

/** A kind of limit, with the module that `limit.lua` made from its policy. */
export interface Policy {
  readonly kind: LimitKind;
  readonly module: LuaModule;
  /** The module's step that undoes an admission, if there is anything to give back. */
  readonly undo?: string;
}
