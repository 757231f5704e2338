// What the console's modules hand each other, and what only the console reads of the API.

import type { BestTime, Poll } from "../common/types.js";
import type { controls } from "./access.js";

export type { Ballot, BestTime, Poll } from "../common/types.js";
export type { Child } from "../common/dom.js";

export interface ScopedKey {
  id: string;
  name: string;
  scopes: string[];
  /** Ids, or prefixes that end in "*". */
  groups: string[];
  polls: string[];
  created_at?: string;
}

export interface Status {
  version: string;
  /** The key that asked, unless it is the main one. */
  key?: ScopedKey;
  counters?: {
    public_groups: string[];
    time_zone: string;
    cache_up: boolean;
    pending: number;
    flush_lag_seconds: number;
    limits_reached?: { group: string; limit: string; at: string }[];
    migrating?: boolean;
  };
  webhook?: {
    outbox_up: boolean;
    pending: number;
    more_pending: boolean;
    oldest_pending_seconds: number;
    given_up: number;
    last_given_up_at: string | null;
  };
}

export interface Count {
  total: number;
  today: number;
  pc: number;
  mobile: number;
  other: number;
}

export interface Day {
  date: string;
  total: number;
  pc: number;
  mobile: number;
}

export type Api = <Reply>(
  method: string,
  path: string,
  options?: { body?: object; read?: (reply: Response) => Promise<Reply>; signal?: AbortSignal },
) => Promise<Reply>;

/** What a view is given. */
export interface View {
  api: Api;
  /** As it was at sign-in, so use it only for what does not change. */
  status: Status;
  params: URLSearchParams;
  /** Aborted when the view is left. */
  signal: AbortSignal;
  /** Sends "recovered" when the service answers again after an outage. */
  events: EventTarget;
}

/** A form's fields by name. A box that is not ticked is empty. */
export type Values = Record<string, string>;

/** Something wrong with a field. A warning can be overruled. */
export interface Finding {
  field: string;
  text: string;
  warning?: boolean;
}

export interface PollState {
  poll: Poll;
  times: BestTime[];
  can: ReturnType<typeof controls>;
}

/** A part of a poll's view, which is shown each state that is read. */
export interface PollCard {
  node: HTMLElement;
  show?: (state: PollState) => void;
  /** A card that reads for itself does so seldom, and at once when it is told this. */
  seatsMoved?: () => void;
}
