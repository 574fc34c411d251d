import fs from 'node:fs';
import path from 'node:path';
import { lowerWords } from '../support/inflection';

/** Whether the working directory has the file in which Rails would look for this class. */
export function isRubyClass(name: string): boolean {
  const file = `${path.join(...name.split('::').map((part) => lowerWords(part)))}.rb`;
  const folders = fs.existsSync('app/') ? fs.readdirSync('app').map((folder) => path.join('app', folder)) : [];
  return [...folders, 'lib'].some((folder) => fs.existsSync(path.join(folder, file)));
}
