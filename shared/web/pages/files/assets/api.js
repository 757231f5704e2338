// Calls to the API. Each ends in a reply, a Refusal (nothing changed) or an
// Unknown (anything may have happened).

// API Gateway gives up after 30 seconds, so no answer comes later than that.
const TIMEOUT = 30_000;
const WRITE_ATTEMPTS = 8;
const MAX_PAUSE = 15_000;
const FIRST_PAUSE = 1000;

export class Refusal extends Error {
  constructor(status, { code, detail }) {
    super(detail ?? `the request was refused with status ${status}`);
    Object.assign(this, { status, code });
  }
}

export class Unknown extends Error {}

let clockOffset = -Infinity;

/** The service's time, never ahead of it. A device's own clock may be minutes off. */
export const serverNow = () => (Number.isFinite(clockOffset) ? performance.now() + clockOffset : Date.now());

/** Sends one request, and resolves to the reply's JSON, or to what `read` makes of it. */
export async function call(token, method, path, { body, read = (reply) => reply.json() } = {}) {
  // fetch would fail on such a header just as it does on a dead network.
  if (/[^ -~]/.test(token ?? "")) throw new Refusal(401, { code: "unauthorized" });
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body) headers["Content-Type"] = "application/json";
  let reply;
  try {
    reply = await fetch(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT) });
    clockOffset = Math.max(clockOffset, Date.parse(reply.headers.get("Date")) - performance.now() || -Infinity);
    if (reply.ok) return reply.status === 204 ? null : await read(reply);
  } catch {
    throw new Unknown("the service did not answer");
  }
  // The gateway's own errors are not problem+json, and its throttle passes.
  const problem = await reply.json().catch(() => ({}));
  if (reply.status >= 500 || reply.status === 408 || reply.status === 429) {
    throw new Unknown(problem.detail ?? `the service answered with status ${reply.status}`);
  }
  throw new Refusal(reply.status, problem);
}

/** Repeats a write until its outcome is known. Every write that the pages make is safe to repeat. */
export async function insist(write, onRetry) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof Unknown) || attempt === WRITE_ATTEMPTS) throw error;
    }
    onRetry?.();
    // Jitter keeps a crowd that failed together from coming back together.
    const pause = Math.min(FIRST_PAUSE * 2 ** (attempt - 1), MAX_PAUSE) * (0.5 + Math.random() / 2);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/**
 * Runs `look` now and then again and again. Every request is billed, so it waits
 * longer each time that `look` returns what it did before, and stops while the
 * tab is hidden. `look` is told when the tab has just come back.
 */
export function watch(look, { fastest, slowest, signal }) {
  let timer, last, pause = fastest, turn = 0;
  const after = (delay, returned = false) => {
    clearTimeout(timer);
    const mine = ++turn;
    if (signal?.aborted || document.hidden) return;
    const run = async () => {
      const seen = JSON.stringify(await look(returned));
      if (mine !== turn) return;
      pause = seen === last ? Math.min(pause * 1.5, slowest) : fastest;
      last = seen;
      after(pause);
    };
    if (delay) timer = setTimeout(run, delay);
    else run();
  };
  document.addEventListener("visibilitychange", () => after(0, true), { signal });
  signal?.addEventListener("abort", () => after(0));
  queueMicrotask(() => after(0));
  return { again: (delay = 0) => after(delay) };
}
