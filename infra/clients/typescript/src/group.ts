import { randomUUID } from "node:crypto";
import type { components } from "./api.js";
import { Batcher, type BatcherOptions, type Device } from "./batcher.js";
import { checkedText, type Transport, type Unknown } from "./transport.js";

type Schemas = components["schemas"];
export type Counter = Schemas["Counter"];

export interface Visit {
  /** "pc" by default. */
  device?: Device;
  /** Counts so many visits at once. */
  by?: number;
  /** A visitor is counted once in oncePer, which is a time such as "24h", or "day". */
  visitor?: string;
  oncePer?: string;
}

export type CountResult = { outcome: "counted" | "not_counted"; counter: Schemas["VisitResult"] } | Unknown;
export type ReadResult = { outcome: "ok"; counters: Counter[] } | Unknown;

const maxKeysPerRead = 100;
/** API Gateway takes 10 KB of URL and headers. */
const maxQueryBytes = 7 << 10;

/** One group of counters. */
export class Group {
  constructor(
    private readonly transport: Transport,
    private readonly path: string,
  ) {}

  /**
   * Counts a visit once, however often it is sent. After "unknown", a page can fall back on a number of its own. The
   * visit may then have counted, so do not call again.
   */
  async count(key: string, { device = "pc", by, visitor, oncePer }: Visit = {}): Promise<CountResult> {
    const query = Object.entries({ key: checkedText("key", key, 512), device, by, visitor, once_per: oncePer });
    const answer = await this.transport.call<Schemas["VisitResult"]>(
      { method: "POST", path: `${this.path}/visits`, query, headers: { "Idempotency-Key": randomUUID() } },
      this.transport.budgetMs,
    );
    if (answer.outcome === "unknown") return answer;
    return { outcome: answer.body.counted ? "counted" : "not_counted", counter: answer.body };
  }

  /** Reads the live counts of any number of keys, in the order asked, within one budget. */
  async read(keys: readonly string[]): Promise<ReadResult> {
    const deadline = performance.now() + this.transport.budgetMs;
    const counters: Counter[] = [];
    for (const query of queries(keys)) {
      const answer = await this.transport.call<Schemas["CounterBatch"]>(
        { method: "GET", path: this.path, query },
        deadline - performance.now(),
      );
      if (answer.outcome === "unknown") return answer;
      counters.push(...answer.body.counters);
    }
    return { outcome: "ok", counters };
  }

  /** Gathers visits in memory, so that a page waits for nothing and many visits cost one request. */
  gather(options: BatcherOptions = {}): Batcher {
    return new Batcher(this.transport, `${this.path}/batches`, options);
  }
}

function* queries(keys: readonly string[]): Generator<[string, string][]> {
  let query: [string, string][] = [];
  let bytes = 0;
  for (const key of keys) {
    const size = new URLSearchParams({ key: checkedText("key", key, 512) }).toString().length + 1;
    if (query.length === maxKeysPerRead || bytes + size > maxQueryBytes) {
      yield query;
      [query, bytes] = [[], 0];
    }
    query.push(["key", key]);
    bytes += size;
  }
  if (query.length > 0) yield query;
}
