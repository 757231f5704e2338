// What the API says about a poll, as far as the pages read it. docs/openapi.json has the whole of it.

export type Kind = "vote" | "signup" | "appointment";
export type Status = "scheduled" | "open" | "full" | "closed";

export interface Option {
  id: string;
  label: string;
  capacity?: number;
  votes: number;
}

export interface Schedule {
  time_zone: string;
  from: string;
  to: string;
  day_start: string;
  day_end: string;
  slot_minutes: number;
  duration_minutes: number;
}

export interface Slot {
  start: string;
  available: number;
  names?: string[];
}

export interface Span {
  start: string;
  end: string;
}

export interface BestTime extends Span {
  available: number;
  names?: string[];
  voters?: string[];
}

export interface Poll {
  id: string;
  created_at: string;
  title: string;
  description?: string;
  status: Status;
  capacity: number;
  taken: number;
  max_choices: number;
  when_full: "close" | "stay_open";
  public: boolean;
  opens_at?: string | null;
  closes_at?: string | null;
  closed_at?: string | null;
  options?: Option[];
  schedule?: Schedule;
  slots?: Slot[];
  chosen?: Span | null;
  waitlist?: number;
  waiting?: number;
  final?: boolean;
  codes?: boolean;
  record_refusals?: boolean;
  notify?: boolean;
  guests?: boolean;
  guests_per_address?: number;
  show_names?: boolean;
}

export interface Ballot {
  id: string;
  voter: string | null;
  choices: string[];
  cast_at: string;
  updated_at: string;
  /** A function of version 1 leaves it out, and knows only seated voters. */
  state?: "seated" | "waiting";
  position?: number;
  code?: string | null;
  name?: string;
}
