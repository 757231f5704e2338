import type { components } from "./api.js";
import {
  type Answer, type Call, checkedText, HeadcountError, type Problem, type Transport, type Unknown,
} from "./transport.js";

export type Ballot = components["schemas"]["Ballot"];

export type Cast = components["schemas"]["BallotRequest"] & {
  /** The etag of an earlier result. If the voter's state has moved on since, the outcome is "ballot_changed". */
  ifMatch?: string;
};

/** The poll said no, and nothing changed. */
export interface Refusal<Code> {
  outcome: Code;
  problem: Problem;
}

const castRefusals = [
  "poll_not_open", "poll_closed", "poll_full", "poll_replaced", "option_full", "not_enough_seats",
  "ballot_final", "ballot_changed", "voter_revoked", "voter_erased",
] as const satisfies Problem["code"][];
const confirmRefusals = ["hold_expired", "ballot_changed", "ballot_not_found"] as const satisfies Problem["code"][];

type Found = { outcome: Ballot["state"]; ballot: Ballot; etag: string };
export type CastResult = Found | Refusal<(typeof castRefusals)[number]> | Unknown;
export type BallotResult = Found | Refusal<"ballot_not_found"> | Unknown;
export type ConfirmResult = { outcome: "seated"; ballot: Ballot } | Refusal<(typeof confirmRefusals)[number]> | Unknown;
export type ReleaseResult = { outcome: "ok" } | Unknown;

/** One poll. After "unknown" the voter may have a seat, so never show it as a no: the same call is safe to repeat. */
export class Poll {
  constructor(
    private readonly transport: Transport,
    private readonly path: string,
  ) {}

  /** Casts or changes a voter's ballot. */
  async cast(voter: string, { ifMatch, ...body }: Cast = {}): Promise<CastResult> {
    const call = { method: "PUT", body, headers: condition(ifMatch) } as const;
    return this.#call<Ballot>("ballot", voter, call).then(found, among(castRefusals));
  }

  /** Reads a voter's ballot, as after a wait or a "ballot_changed". */
  async ballot(voter: string): Promise<BallotResult> {
    return this.#call<Ballot>("ballot", voter, { method: "GET" }).then(found, among(["ballot_not_found"]));
  }

  /** Makes a hold final. The receipt is the ballot's id, and ifMatch the etag of the hold that was paid for. */
  async confirm(voter: string, receipt: string, ifMatch?: string): Promise<ConfirmResult> {
    const call = { ...onReceipt(receipt), headers: condition(ifMatch) };
    const answer = await this.#call<Ballot>("confirmations", voter, call).catch(among(confirmRefusals));
    return answer.outcome === "ok" ? { outcome: "seated", ballot: answer.body } : answer;
  }

  /** Frees the seats of one receipt, and lets the voter come again. A later ballot of theirs stays. */
  async release(voter: string, receipt: string): Promise<ReleaseResult> {
    const answer = await this.#call("releases", voter, onReceipt(receipt));
    return answer.outcome === "ok" ? { outcome: "ok" } : answer;
  }

  #call<T>(route: string, voter: string, call: Omit<Call, "path">): Promise<Answer<T>> {
    const query: Call["query"] = [["voter", checkedText("voter", voter, 256)], ...(call.query ?? [])];
    return this.transport.call({ ...call, path: `${this.path}/${route}`, query }, this.transport.retryForMs);
  }
}

function condition(etag?: string): Call["headers"] {
  return etag ? { "If-Match": etag } : {};
}

function onReceipt(receipt: string): Omit<Call, "path"> {
  return { method: "POST", query: [["receipt", receipt]] };
}

function found(answer: Answer<Ballot>): Found | Unknown {
  return answer.outcome === "ok" ? { outcome: answer.body.state, ballot: answer.body, etag: answer.etag } : answer;
}

/** Turns an error that has one of the codes into a value, and throws any other again. */
function among<Code extends string>(codes: readonly Code[]): (error: unknown) => Refusal<Code> {
  return (error) => {
    const problem = error instanceof HeadcountError ? error.problem : undefined;
    const outcome = codes.find((code) => code === problem?.code);
    if (problem && outcome) return { outcome, problem };
    throw error;
  };
}
