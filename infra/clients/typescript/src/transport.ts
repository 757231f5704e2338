import { setTimeout as sleep } from "node:timers/promises";
import type { components } from "./api.js";

export type Problem = components["schemas"]["Problem"];

export interface Options {
  /** The deployment's address, which may have a path in front of /v1. */
  url: string;
  apiKey: string;
  /** How long counting and reading counts may keep a page waiting: 200 by default. */
  budgetMs?: number;
  /** How long a call on a poll is repeated while its outcome is unknown: 60,000 by default. */
  retryForMs?: number;
}

/** The time ran out. A write may or may not have happened. */
export interface Unknown {
  outcome: "unknown";
  cause: unknown;
}

/** An answer that is no success. If it is thrown, the request is wrong in itself or the URL is. */
export class HeadcountError extends Error {
  override name = "HeadcountError";

  constructor(
    readonly status: number,
    readonly problem?: Problem,
  ) {
    super(problem?.detail ?? `the answer ${status} did not come from Headcount; check the URL and the gateway`);
  }
}

export interface Call {
  method: "GET" | "PUT" | "POST";
  path: string;
  query?: [name: string, value: string | number | undefined][];
  headers?: Record<string, string>;
  body?: object;
}

export type Answer<T> = { outcome: "ok"; body: T; etag: string } | Unknown;

/** A send may outlive a short budget. Otherwise a connection that takes longer than that to open would never open. */
const minSendMs = 5_000;
/** This outlasts API Gateway's 30 seconds. */
const maxSendMs = 35_000;
/** The API remembers a visit or a batch for ten minutes. A later repeat would count again. */
export const maxCountRetryMs = 8 * 60_000;

export class Transport {
  readonly budgetMs: number;
  readonly retryForMs: number;
  readonly #url: string;
  readonly #authorization: string;

  constructor({ url, apiKey, budgetMs = 200, retryForMs = 60_000 }: Options) {
    if (!/^https?:\/\/[^?#@]+$/.test(url)) throw new RangeError("url must look like https://counts.example.com");
    if (!/^[ -~]+$/.test(apiKey.trim())) throw new RangeError("apiKey must be one line of ASCII");
    if (!(budgetMs > 0 && retryForMs > 0)) throw new RangeError("budgetMs and retryForMs must be above 0");
    this.#url = new URL(url).href.replace(/\/+$/, "");
    this.#authorization = `Bearer ${apiKey.trim()}`;
    this.budgetMs = Math.min(budgetMs, maxCountRetryMs);
    this.retryForMs = retryForMs;
  }

  /** Sends the same request until it gets a definite answer. No answer, a 408, a 429 and a 5xx are not one. */
  async call<T>(call: Call, withinMs: number, stop?: AbortSignal): Promise<Answer<T>> {
    const deadline = performance.now() + withinMs;
    // A request that cannot be built throws here, and so does not pass for one that got no answer.
    const request = this.#build(call);
    for (let pauseMs = 20; ; pauseMs = Math.min(2 * pauseMs, 4_000)) {
      const leftMs = Math.min(deadline - performance.now(), maxSendMs);
      const sent = send(request, Math.max(leftMs, minSendMs), stop);
      const reply = await within(leftMs, sent).catch((cause: unknown) => ({ cause }));
      if ("status" in reply && reply.status < 500 && ![408, 429].includes(reply.status)) return judge<T>(reply);

      const cause = "status" in reply ? new HeadcountError(reply.status, problemOf(reply)) : reply.cause;
      const askedMs = "status" in reply ? 1000 * Number(reply.headers.get("Retry-After")) || 0 : 0;
      const waitMs = askedMs + Math.random() * pauseMs;
      const isOver = performance.now() + waitMs >= deadline;
      if (isOver || (await sleep(waitMs, false, { signal: stop }).catch(() => true))) {
        return { outcome: "unknown", cause };
      }
    }
  }

  #build({ method, path, query = [], headers, body }: Call): Prepared {
    const url = new URL(this.#url + path);
    for (const [name, value] of query) if (value !== undefined) url.searchParams.append(name, String(value));
    const all = new Headers({ Authorization: this.#authorization, "Content-Type": "application/json", ...headers });
    // To follow a redirect would carry the key elsewhere, or turn a write into a GET.
    return { url, method, headers: all, body: JSON.stringify(body), redirect: "manual" };
  }
}

type Prepared = RequestInit & { url: URL };

async function send({ url, ...init }: Prepared, limitMs: number, stop?: AbortSignal): Promise<Reply> {
  stop?.throwIfAborted();
  // Node can collect an AbortSignal.timeout inside an AbortSignal.any before it fires.
  const sending = new AbortController();
  const abort = () => sending.abort();
  const timer = setTimeout(abort, limitMs);
  stop?.addEventListener("abort", abort);
  try {
    const response = await fetch(url, { ...init, signal: sending.signal });
    return { status: response.status, headers: response.headers, json: parse(await response.text()) };
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", abort);
  }
}

interface Reply {
  status: number;
  headers: Headers;
  json: unknown;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function problemOf({ json }: Reply): Problem | undefined {
  return json instanceof Object && "code" in json && "detail" in json ? (json as Problem) : undefined;
}

function judge<T>(reply: Reply): Answer<T> {
  const etag = reply.headers.get("ETag") ?? "";
  if (reply.status === 204 || (reply.status < 300 && reply.json)) return { outcome: "ok", body: reply.json as T, etag };
  throw new HeadcountError(reply.status, problemOf(reply));
}

/** Stops waiting for work, which goes on. */
function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("no answer in time")), Math.max(ms, 0));
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Refuses what the API would, where that would take other keys down with it or change the text on the way. */
export function checkedText(what: string, text: string, maxBytes: number): string {
  if (text && !/[\p{Cc}\p{Cs}]/u.test(text) && Buffer.byteLength(text.normalize()) <= maxBytes) return text;
  throw new RangeError(`a ${what} must be 1 to ${maxBytes} bytes of UTF-8, with no control characters`);
}
