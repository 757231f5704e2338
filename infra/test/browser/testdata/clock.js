// Runs before every page. Time stands still until a test moves it, so no test
// depends on the machine's speed.
/* global clock */
(() => {
  let now = 0;
  let lastID = 0;
  let hidden = false;
  const timers = new Map();
  const deadlines = [];

  globalThis.clock = {
    /** Requests whose reply the page does not have yet. */
    busy: 0,
    elapse(milliseconds) {
      now += milliseconds;
      for (const [id, { due, run }] of [...timers]) if (due <= now && timers.delete(id)) run();
    },
    timeOutRequests() {
      for (const deadline of deadlines.splice(0)) deadline.abort(new DOMException("", "TimeoutError"));
    },
    /** Gives events this clock's time, so that a gesture is as quick on a slow machine as on a fast one. */
    timeEvents() {
      Object.defineProperty(Event.prototype, "timeStamp", { get: () => now });
    },
    hideTab(value) {
      hidden = value;
      document.dispatchEvent(new Event("visibilitychange"));
    },
  };

  performance.now = () => now;
  globalThis.setTimeout = (run, delay = 0) => (timers.set(++lastID, { due: now + delay, run }), lastID);
  globalThis.clearTimeout = (id) => timers.delete(id);
  AbortSignal.timeout = () => deadlines[deadlines.push(new AbortController()) - 1].signal;
  Object.defineProperty(document, "hidden", { get: () => hidden });

  const reads = ["json", "blob", "text"].map((name) => [Response.prototype, name]);
  for (const [owner, name] of [[globalThis, "fetch"], ...reads]) {
    const real = owner[name];
    owner[name] = function (...args) {
      clock.busy++;
      return real.apply(this, args).finally(() => clock.busy--);
    };
  }
})();
