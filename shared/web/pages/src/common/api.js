// @ts-check
// Calls to the API. Each ends in a reply, a Refusal (nothing changed) or an Unknown (anything may have happened).

// API Gateway gives up after 30 seconds, so no answer comes later than that.
const TIMEOUT = 30_000;
const WRITE_ATTEMPTS = 8;
const MAX_PAUSE = 15_000;
const FIRST_PAUSE = 1000;
const MAX_THROTTLED_PAUSE = 60_000;

/** How long a reply asks the caller to stay away, in milliseconds. */
const retryAfterOf = (/** @type {Headers} */ headers) => Number(headers.get("Retry-After")) * 1000 || 0;

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{code: string, detail?: string, field?: string, state?: string}} problem
   */
  constructor(status, { code, detail, field, state }, headers = new Headers()) {
    super(detail ?? `the request was refused with status ${status}`);
    this.status = status;
    this.code = code;
    this.field = field;
    this.state = state;
    this.headers = headers;
    this.retryAfter = retryAfterOf(headers);
  }
}

export class Unknown extends Error {
  /**
   * @param {string} message
   * @param {number} status Zero if no reply came.
   */
  constructor(message, status = 0, headers = new Headers()) {
    super(message);
    this.status = status;
    this.retryAfter = retryAfterOf(headers);
  }
}

/** Whether the service, or the gateway before it, has more requests than it takes. */
export const isThrottled = (/** @type {Refusal | Unknown} */ error) =>
  error instanceof Refusal ? error.code === "rate_limited" : error.status === 429;

/** Lengthens a pause by chance, so that a crowd that was sent away together does not come back together. */
const spread = (/** @type {number} */ pause) => pause * (1 + Math.random() / 2);

/**
 * The address of one of the service's paths, such as "/v1/polls". This script is served from /assets/, so whatever
 * comes before that is the prefix under which a proxy has put the service.
 * @param {string} path
 */
export const serviceURL = (path) => new URL(`..${path}`, import.meta.url).href;

// The voting page comes with the service's time to the millisecond. Each later reply has it to the second.
const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const servedAt = Number(load?.serverTiming?.find(({ name }) => name === "now")?.description);
let clockOffset = servedAt ? servedAt - load.responseStart : -Infinity;

/** The service's time, never ahead of it. A device's own clock may be minutes off. */
export const serverNow = () => (Number.isFinite(clockOffset) ? performance.now() + clockOffset : Date.now());

const readJSON = async (/** @type {Response} */ reply) => (reply.status === 204 ? null : reply.json());

/**
 * Sends one request, and resolves to what `read` makes of the reply: by default its JSON, or null for a 204.
 * @template T
 * @param {string | null | undefined} token
 * @param {string} method
 * @param {string} path
 * @param {object} [options]
 * @param {object} [options.body]
 * @param {HeadersInit} [options.headers]
 * @param {(reply: Response) => Promise<T>} [options.read]
 * @param {AbortSignal} [options.signal]
 * @returns {Promise<T>}
 */
export async function call(token, method, path, { body, headers: more, read = readJSON, signal } = {}) {
  // fetch would fail on such a header just as it does on a dead network.
  if (/[^ -~]/.test(token ?? "")) throw new Refusal(401, { code: "unauthorized" });
  const headers = new Headers(more);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body) headers.set("Content-Type", "application/json");
  let reply;
  try {
    const timeout = AbortSignal.timeout(TIMEOUT);
    signal = signal ? AbortSignal.any([signal, timeout]) : timeout;
    reply = await fetch(serviceURL(path), { method, headers, body: JSON.stringify(body), signal });
    clockOffset = Math.max(clockOffset, Date.parse(reply.headers.get("Date") ?? "") - performance.now() || -Infinity);
    if (reply.ok) return await read(reply);
  } catch {
    throw new Unknown("the service did not answer");
  }
  // Only the service's own errors have a code. A gateway's 403, 404 or 429 says nothing about the request.
  const problem = await reply.json().catch(() => null);
  if (reply.status >= 500 || reply.status === 408 || typeof problem?.code !== "string") {
    const detail = problem?.detail ?? `the service answered with status ${reply.status}`;
    throw new Unknown(detail, reply.status, reply.headers);
  }
  throw new Refusal(reply.status, problem, reply.headers);
}

/**
 * Repeats a write while its outcome is unknown or it is throttled, so the write must be safe to repeat. Once `signal`
 * is aborted nothing more is sent, and the last error stands.
 * @template T
 * @param {() => Promise<T>} write
 * @param {(error: Refusal | Unknown) => void} [onRetry]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function insist(write, onRetry, signal) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await write();
    } catch (error) {
      const passing = error instanceof Unknown || (error instanceof Refusal && isThrottled(error));
      if (!passing || attempt === WRITE_ATTEMPTS || signal?.aborted) throw error;
      onRetry?.(error);
      const pause = spread(error.retryAfter || (Math.min(FIRST_PAUSE * 2 ** (attempt - 1), MAX_PAUSE) * 2) / 3);
      await new Promise((resolve) => {
        setTimeout(resolve, pause);
        signal?.addEventListener("abort", resolve);
      });
      if (signal?.aborted) throw error;
    }
  }
}

/**
 * Runs `look` now and then again and again. Every request is billed, so it waits longer each time that `look` returns
 * what it did before, and stops while the tab is hidden. `look` is told when the tab or the network has just come back.
 * @param {(returned: boolean) => Promise<unknown>} look
 * @param {object} pace
 * @param {number} pace.fastest
 * @param {number} pace.slowest
 * @param {() => number} [pace.needed] In how many milliseconds the next look is needed at the latest.
 * @param {AbortSignal} [pace.signal]
 */
export function watch(look, { fastest, slowest, needed = () => Infinity, signal }) {
  let [timer, last, pause, turn] = [0, "", fastest, 0];
  /** Throttling raises the shortest pause, and each look that gets through lowers it again. */
  let [shortest, notBefore] = [fastest, 0];
  /** @param {number} delay */
  const after = (delay, returned = false) => {
    clearTimeout(timer);
    const mine = ++turn;
    if (signal?.aborted || document.hidden) return;
    const run = async () => {
      const seen = JSON.stringify(await look(returned));
      if (mine !== turn) return;
      if (notBefore <= performance.now()) shortest = Math.max(shortest / 1.5, fastest);
      pause = seen === last ? Math.min(pause * 1.5, slowest) : fastest;
      last = seen;
      after(Math.max(Math.min(pause, needed()), shortest > fastest ? shortest : 1));
    };
    const wait = Math.max(delay, notBefore - performance.now());
    if (wait > 0) timer = setTimeout(run, wait);
    else run();
  };
  document.addEventListener("visibilitychange", () => after(0, true), { signal });
  addEventListener("online", () => after(0, true), { signal });
  signal?.addEventListener("abort", () => after(0));
  queueMicrotask(() => after(0));
  return {
    again: (delay = 0) => after(delay),
    /** A look has found the service overloaded. @param {number} retryAfter */
    slowDown(retryAfter) {
      shortest = Math.min(2 * shortest, MAX_THROTTLED_PAUSE);
      notBefore = performance.now() + spread(Math.max(retryAfter, shortest));
    },
  };
}
