import type { components } from "./api.js";
import { type Answer, checkedText, HeadcountError, type Problem, type Transport, type Unknown } from "./transport.js";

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
const confirmRefusals = ["hold_expired", "ballot_not_found"] as const satisfies Problem["code"][];

export type CastResult =
  | { outcome: Ballot["state"]; ballot: Ballot; etag: string }
  | Refusal<(typeof castRefusals)[number]>
  | Unknown;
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
    const answer = await this.transport
      .call<Ballot>(
        {
          method: "PUT", path: `${this.path}/ballot`, query: [["voter", checkedText("voter", voter, 256)]], body,
          headers: ifMatch ? { "If-Match": ifMatch } : {},
        },
        this.transport.retryForMs,
      )
      .catch(refusalAmong(castRefusals));
    return answer.outcome === "ok" ? { outcome: answer.body.state, ballot: answer.body, etag: answer.etag } : answer;
  }

  /** Makes a hold final. The receipt is the ballot's id. */
  async confirm(voter: string, receipt: string): Promise<ConfirmResult> {
    const answer = await this.#post<Ballot>("confirmations", voter, receipt).catch(refusalAmong(confirmRefusals));
    return answer.outcome === "ok" ? { outcome: "seated", ballot: answer.body } : answer;
  }

  /** Frees the seats of one receipt, and lets the voter come again. A later ballot of theirs stays. */
  async release(voter: string, receipt: string): Promise<ReleaseResult> {
    const answer = await this.#post("releases", voter, receipt);
    return answer.outcome === "ok" ? { outcome: "ok" } : answer;
  }

  #post<T>(route: string, voter: string, receipt: string): Promise<Answer<T>> {
    const query = Object.entries({ voter: checkedText("voter", voter, 256), receipt });
    return this.transport.call({ method: "POST", path: `${this.path}/${route}`, query }, this.transport.retryForMs);
  }
}

function refusalAmong<Code extends string>(codes: readonly Code[]): (error: unknown) => Refusal<Code> {
  return (error) => {
    const problem = error instanceof HeadcountError ? error.problem : undefined;
    const outcome = codes.find((code) => code === problem?.code);
    if (problem && outcome) return { outcome, problem };
    throw error;
  };
}
