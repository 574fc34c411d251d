const fs = require('node:fs');
const { runInDocker } = require('./docker');
const { temporaryFolder } = require('./janitor');
const { runLocally } = require('./local');
const { freePort } = require('./ports');

/** A server with a folder and a loopback port of its own, both of which it keeps across restarts. */
class ThrowawayServer {
  #recipe;
  #folder;
  #process;

  /**
   * The recipe gives `command({ port, folder })`, the log line that means `ready`, a `stopSignal` and a `killSignal`,
   * the server's `url(port)`, and perhaps `files` for its folder, a `user` to run as and a Docker `image` to run in.
   */
  constructor(label, recipe) {
    this.#recipe = recipe;
    this.#folder = temporaryFolder(label);
    this.folder = this.#folder.path;
    this.port = 0;
    if (recipe.user) fs.chownSync(this.folder, recipe.user.uid, recipe.user.gid);
    for (const [name, text] of Object.entries(recipe.files ?? {})) fs.writeFileSync(`${this.folder}/${name}`, text);
  }

  get url() {
    return this.#recipe.url(this.port);
  }

  /** Starts for the first time. Another process may take a port between our finding it free and binding it. */
  async open(attempts = 3) {
    this.port = await freePort();
    try {
      await this.start();
      return this;
    } catch (error) {
      if (attempts > 1 && /already in use/i.test(error.message)) return this.open(attempts - 1);
      this.#folder.remove();
      throw error;
    }
  }

  /** Starts again after `stop()` or `kill()`. */
  async start() {
    if (this.#process) return;
    const run = this.#recipe.image ? runInDocker : runLocally;
    const place = { port: this.port, folder: this.folder };
    this.#process = await run({ ...this.#recipe, ...place, command: this.#recipe.command(place) });
  }

  /** Shuts down cleanly. */
  stop() {
    return this.#end(this.#recipe.stopSignal);
  }

  /** Ends as in a crash. */
  kill() {
    return this.#end(this.#recipe.killSignal);
  }

  async restart() {
    await this.stop();
    await this.start();
  }

  /** Sends a signal, such as SIGSTOP to freeze the server and SIGCONT to thaw it. */
  async signal(signal) {
    await this.#process?.signal(signal);
  }

  /** Ends the server and deletes its data. */
  async remove() {
    await this.kill();
    this.#folder.remove();
  }

  async #end(signal) {
    await this.signal('SIGCONT');
    await this.signal(signal);
    await this.#process?.exited;
    this.#process = undefined;
  }
}

module.exports = { ThrowawayServer };
