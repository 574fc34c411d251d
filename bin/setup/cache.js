// A per-user cache of installed tools, shared by every checkout.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const cacheRoot = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'pillion');

/**
 * Gives the folder that `install(folder)` filled for this `recipe` (any JSON), calling it only if there is none yet.
 *
 * Each caller installs into a folder of its own and publishes it with a symbolic link, which only one can create. So
 * nobody sees half an installation, and an interrupted one leaves no lock behind.
 */
async function cachedFolder(name, recipe, install) {
  const digest = createHash('sha256').update(JSON.stringify(recipe)).digest('hex').slice(0, 8);
  const link = path.join(cacheRoot, `${name}-${digest}`);
  if (!fs.existsSync(link)) {
    fs.mkdirSync(cacheRoot, { recursive: true });
    const folder = fs.mkdtempSync(`${link}.`);
    try {
      await install(folder);
      fs.symlinkSync(folder, link);
    } catch (error) {
      fs.rmSync(folder, { recursive: true, force: true });
      if (!fs.existsSync(link)) throw error;
    }
  }
  return fs.realpathSync(link);
}

module.exports = { cachedFolder };
