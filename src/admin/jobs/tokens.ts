import { PillionError, show } from '../../errors';
import { type Place, storeOf } from './place';
import type { Mark } from './reader';

/** What a handle or a cursor stands for. A cursor also counts the entries examined so far. */
export interface Token {
  place: Place;
  mark?: Mark;
  examined?: number;
}

const FORM = /^(\d{0,15})\|(?:(|-?inf|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)\|(\d{1,12})\|(\d{1,12})\|([\da-f]{40}))?\|(.+)$/s;

export function encodeToken({ place, mark, examined }: Token): string {
  const marked = mark ? [mark.score, mark.offset, mark.bytes, mark.digest].join('|') : '';
  return Buffer.from(`${examined ?? ''}|${marked}|${place}`).toString('base64url');
}

/** Tells a handle from a jid. */
export function isHandle(text: string): boolean {
  return FORM.test(Buffer.from(text, 'base64url').toString());
}

export function decodeToken(text: string, kind: 'handle' | 'cursor'): Token {
  const [, examined, score, offset, bytes, digest, place] = FORM.exec(Buffer.from(text, 'base64url').toString()) ?? [];
  const mark = digest ? { score: score!, offset: Number(offset), bytes: Number(bytes), digest } : undefined;
  const isOfKind = kind === 'handle' ? mark && examined === '' : examined !== '';
  if (!place || !isOfKind || (mark && (storeOf(place as Place).shape === 'set') !== (score !== ''))) {
    throw new PillionError(`${show(text)} is not a ${kind}. Use one from a listing or a search, unchanged.`);
  }
  return { place: place as Place, mark, examined: Number(examined) };
}
