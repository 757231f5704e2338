import { randomUUID } from "node:crypto";
import { checkedText, type Transport } from "./transport.js";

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
/** The API remembers a batch for ten minutes. A later repeat would count again. */
const retryForMs = 8 * 60_000;

function logLoss(visits: number, cause: unknown): void {
  console.error(`headcount: ${visits} visits may be lost:`, cause);
}

export class Batcher {
  readonly #gathered = new Map<string, Entry>();
  readonly #stop = new AbortController();
  #timer?: NodeJS.Timeout;
  #sending = Promise.resolve(true);
  #closed = false;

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
    const entry = this.#gathered.get(id) ?? { key, device, by: 0 };
    if (entry.by === 0 && this.#gathered.size >= maxGathered) {
      return this.#lose(1, new Error("too many counters are waiting to be sent"));
    }
    entry.by++;
    this.#gathered.set(id, entry);
    this.#timer ??= setTimeout(() => void this.flush(), this.options.intervalMs ?? 1000);
  }

  /** Sends what has been gathered, after any batch that is on its way. It is true if all of that was counted. */
  flush(): Promise<boolean> {
    return (this.#sending = this.#sending.then(() => this.#sendAll()));
  }

  /** Sends what is left, and gives up after withinMs. It is true if all that was left is counted. */
  async close(withinMs = 10_000): Promise<boolean> {
    this.#closed = true;
    const timer = setTimeout(() => this.#stop.abort(), withinMs);
    const counted = await this.flush();
    clearTimeout(timer);
    return counted && !this.#stop.signal.aborted;
  }

  async #sendAll(): Promise<boolean> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const entries: Entry[] = [];
    for (const entry of this.#gathered.values()) {
      for (let by = entry.by; by > 0; by -= maxBy) entries.push({ ...entry, by: Math.min(by, maxBy) });
    }
    this.#gathered.clear();
    let counted = true;
    while (entries.length > 0) counted = (await this.#send(entries.splice(0, maxEntries))) && counted;
    return counted;
  }

  async #send(visits: Entry[]): Promise<boolean> {
    const headers = { "Idempotency-Key": randomUUID() };
    const answer = await this.transport
      .call({ method: "POST", path: this.path, headers, body: { visits } }, retryForMs, this.#stop.signal)
      .catch((cause: unknown) => ({ outcome: "refused" as const, cause }));
    if (answer.outcome === "ok") return true;
    this.#lose(visits.reduce((sum, entry) => sum + entry.by, 0), answer.cause);
    return false;
  }

  #lose(visits: number, cause: unknown): void {
    (this.options.onLoss ?? logLoss)(visits, cause);
  }
}
