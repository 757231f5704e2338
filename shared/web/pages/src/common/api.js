// @ts-check
// Calls to the API. Each ends in a reply, a Refusal (nothing changed) or an Unknown (anything may have happened).

// API Gateway gives up after 30 seconds, so no answer comes later than that.
const TIMEOUT = 30_000;
const WRITE_ATTEMPTS = 8;
const MAX_PAUSE = 15_000;
const FIRST_PAUSE = 1000;

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{code: string, detail?: string}} problem
   */
  constructor(status, { code, detail }) {
    super(detail ?? `the request was refused with status ${status}`);
    this.status = status;
    this.code = code;
  }
}

export class Unknown extends Error {}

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

/**
 * Sends one request, and resolves to the reply's JSON, or to what `read` makes of it. A 204 resolves to null.
 * @template T
 * @param {string | null | undefined} token
 * @param {string} method
 * @param {string} path
 * @param {{body?: object, read?: (reply: Response) => Promise<T>, signal?: AbortSignal}} [options]
 * @returns {Promise<T>}
 */
export async function call(token, method, path, { body, read = (reply) => reply.json(), signal } = {}) {
  // fetch would fail on such a header just as it does on a dead network.
  if (/[^ -~]/.test(token ?? "")) throw new Refusal(401, { code: "unauthorized" });
  const headers = new Headers();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body) headers.set("Content-Type", "application/json");
  let reply;
  try {
    const timeout = AbortSignal.timeout(TIMEOUT);
    signal = signal ? AbortSignal.any([signal, timeout]) : timeout;
    reply = await fetch(serviceURL(path), { method, headers, body: JSON.stringify(body), signal });
    clockOffset = Math.max(clockOffset, Date.parse(reply.headers.get("Date") ?? "") - performance.now() || -Infinity);
    if (reply.ok) return reply.status === 204 ? /** @type {T} */ (null) : await read(reply);
  } catch {
    throw new Unknown("the service did not answer");
  }
  // Only the service's own errors have a code. A gateway's 403, 404 or 429 says nothing about the request.
  const problem = await reply.json().catch(() => null);
  if (reply.status >= 500 || reply.status === 408 || typeof problem?.code !== "string") {
    throw new Unknown(problem?.detail ?? `the service answered with status ${reply.status}`);
  }
  throw new Refusal(reply.status, problem);
}

/**
 * Repeats a write until its outcome is known, so the write must be safe to repeat. Once `signal` is aborted nothing
 * more is sent, and an outcome that is still not known ends as an Unknown.
 * @template T
 * @param {() => Promise<T>} write
 * @param {() => void} [onRetry]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function insist(write, onRetry, signal) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof Unknown) || attempt === WRITE_ATTEMPTS || signal?.aborted) throw error;
      onRetry?.();
      // Jitter keeps a crowd that failed together from coming back together.
      const pause = Math.min(FIRST_PAUSE * 2 ** (attempt - 1), MAX_PAUSE) * (0.5 + Math.random() / 2);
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
 * @param {{fastest: number, slowest: number, signal?: AbortSignal}} pace
 */
export function watch(look, { fastest, slowest, signal }) {
  let [timer, last, pause, turn] = [0, "", fastest, 0];
  /** @param {number} delay */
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
  addEventListener("online", () => after(0, true), { signal });
  signal?.addEventListener("abort", () => after(0));
  queueMicrotask(() => after(0));
  return { again: (delay = 0) => after(delay) };
}
