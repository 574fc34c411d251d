// A preload. Shifts this process's wall clock by the milliseconds in the file CLOCK_SKEW, also while it runs.
const fs = require('node:fs');

const TrueDate = Date;
let skewMs = 0;

function readSkew() {
  skewMs = Number(fs.readFileSync(process.env.CLOCK_SKEW, 'utf8'));
}

const skewedNow = () => TrueDate.now() + skewMs;

globalThis.Date = new Proxy(TrueDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [skewedNow()], newTarget),
  get: (target, name) => (name === 'now' ? skewedNow : target[name]),
});

readSkew();
setInterval(readSkew, 100).unref();
