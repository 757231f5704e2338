import { Group } from "./group.js";
import { Poll } from "./poll.js";
import { type Options, Transport } from "./transport.js";

export type { components, paths } from "./api.js";
export type { Batcher, BatcherOptions, Device } from "./batcher.js";
export type { CountResult, Counter, Group, ReadResult, Visit } from "./group.js";
export type { Ballot, BallotResult, Cast, CastResult, ConfirmResult, Poll, Refusal, ReleaseResult } from "./poll.js";
export { type BallotEvent, signVoterToken, verifyEvent } from "./signatures.js";
export { HeadcountError, type Options, type Problem, type Unknown } from "./transport.js";

/**
 * One deployment, called as its backend. Each call is repeated until its outcome is known or its time is over, and
 * gives a value to switch on. It throws only for what the program must be corrected for, such as a wrong key.
 */
export class Headcount {
  readonly #transport: Transport;

  constructor(options: Options) {
    this.#transport = new Transport(options);
  }

  group(id: string): Group {
    return new Group(this.#transport, `/v1/counters/${checked(id)}`);
  }

  poll(id: string): Poll {
    return new Poll(this.#transport, `/v1/polls/${checked(id)}`);
  }
}

/** A malformed id, such as "..", could lead to another route. */
function checked(id: string): string {
  if (/^[A-Za-z0-9][\w.-]{0,63}$/.test(id)) return id;
  throw new RangeError("an id must be 1 to 64 of A-Z a-z 0-9 _ . - and start with a letter or digit");
}
