import { randomUUID } from "node:crypto";
import { checkedText, maxCountRetryMs, type Transport } from "./transport.js";

export type Device = "pc" | "mobile";

export interface BatcherOptions {
  /** The longest that a visit waits for its batch: 1,000 by default. */
  intervalMs?: number;
  /** Hears of visits that were dropped or refused, or whose outcome stayed unknown. By default they are logged. */
  onLoss?: (visits: number, cause: unknown) => void;
}

interface Entry {
  key: string;
  device: Device;
  by: number;
}

const maxEntries = 500;
const maxBy = 1_000_000;
/** This bounds the memory that an outage costs. */
const maxGathered = 100_000;

function logLoss(visits: number, cause: unknown): void {
  console.error(`headcount: ${visits} visits may be lost:`, cause);
}

export class Batcher {
  readonly #gathered = new Map<string, Entry>();
  readonly #stop = new AbortController();
  #timer?: NodeJS.Timeout;
  #sending = Promise.resolve();
  #closed = false;
  /** The visits that found no room. They are reported together, so that an outage does not flood the log. */
  #dropped = 0;
  #losses = 0;

  constructor(
    private readonly transport: Transport,
    private readonly path: string,
    private readonly options: BatcherOptions,
  ) {}

  /** Notes one visit. It throws for a key that would make the API refuse the whole batch. */
  add(key: string, device: Device = "pc"): void {
    if (this.#closed) throw new Error("the batcher is closed");
    if (!["pc", "mobile"].includes(device)) throw new RangeError('a device must be "pc" or "mobile"');
    const id = `${device} ${checkedText("key", key, 512)}`;
    const entry = this.#gathered.get(id);
    if (entry) {
      entry.by++;
    } else if (this.#gathered.size >= maxGathered) {
      this.#dropped++;
    } else if (this.#gathered.set(id, { key, device, by: 1 }).size === maxEntries) {
      void this.flush();
    }
    this.#timer ??= setTimeout(() => void this.flush(), this.options.intervalMs ?? 1000);
  }

  /** Sends what has been gathered, after any batch that is on its way. It is true if all of that was counted. */
  async flush(): Promise<boolean> {
    const before = this.#losses;
    await (this.#sending = this.#sending.then(() => this.#sendAll()));
    return this.#losses === before;
  }

  /** Sends what is left, and gives up after withinMs. It is true if all that was left is counted. */
  async close(withinMs = 10_000): Promise<boolean> {
    this.#closed = true;
    const timer = setTimeout(() => this.#stop.abort(), withinMs);
    return this.flush().finally(() => clearTimeout(timer));
  }

  async #sendAll(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const entries: Entry[] = [];
    for (const entry of this.#gathered.values()) {
      for (let by = entry.by; by > 0; by -= maxBy) entries.push({ ...entry, by: Math.min(by, maxBy) });
    }
    this.#gathered.clear();
    const dropped = this.#dropped;
    this.#dropped = 0;
    if (dropped > 0) this.#lose(dropped, new Error("too many counters were waiting to be sent"));
    while (entries.length > 0) await this.#send(entries.splice(0, maxEntries));
  }

  async #send(visits: Entry[]): Promise<void> {
    const headers = { "Idempotency-Key": randomUUID() };
    const answer = await this.transport
      .call({ method: "POST", path: this.path, headers, body: { visits } }, maxCountRetryMs, this.#stop.signal)
      .catch((cause: unknown) => ({ outcome: "refused" as const, cause }));
    if (answer.outcome !== "ok") this.#lose(visits.reduce((sum, entry) => sum + entry.by, 0), answer.cause);
  }

  #lose(visits: number, cause: unknown): void {
    this.#losses++;
    try {
      (this.options.onLoss ?? logLoss)(visits, cause);
    } catch (failure) {
      // A listener that throws must not stop the batches after this one.
      logLoss(visits, failure);
    }
  }
}
