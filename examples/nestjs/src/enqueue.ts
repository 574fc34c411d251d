import { WelcomeWorker } from './welcome-worker.js';

for (const name of process.argv.slice(2)) console.log(await WelcomeWorker.performAsync(name));
