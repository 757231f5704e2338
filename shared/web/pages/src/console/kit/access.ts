// What the console offers to a key. The service decides again on every call: this only keeps the console from showing
// what would be refused.

import type { Grant, Status } from "./api.ts";

/** The scopes that allow each action, as in shared/web/auth/access.go. */
const SCOPES = {
  readCounts: ["counters:count", "counters:read", "counters:manage"],
  listCounts: ["counters:read", "counters:manage"],
  readPoll: ["polls:vote", "polls:read", "polls:manage"],
  listBallots: ["polls:read", "polls:manage"],
  settleBallots: ["polls:vote", "polls:manage"],
  managePoll: ["polls:manage"],
};

export type Section = "counters" | "polls" | "events" | "keys" | "erase";

/** Whether an id is among a key's groups or polls. The main key has no such list, and reaches all. */
export const reaches = (patterns: string[] | undefined, id: string) =>
  patterns?.some((pattern) => (pattern.endsWith("*") ? id.startsWith(pattern.slice(0, -1)) : id === pattern)) ?? true;

/** The main key has no grant, and may do everything. */
export const may = (key: Grant | undefined, action: keyof typeof SCOPES) =>
  !key || SCOPES[action].some((scope) => key.scopes.includes(scope));

export function sections({ key, counters, webhook }: Status) {
  const offered: Record<Section, unknown> = {
    counters: counters && may(key, "readCounts"),
    polls: may(key, "readPoll"),
    events: webhook && !key,
    keys: !key,
    erase: may(key, "managePoll"),
  };
  return (Object.keys(offered) as Section[]).filter((section) => offered[section]);
}

/** The groups that the service lists, and those that are known to be meant but have no visit yet. */
export function groupsToOffer({ key, counters }: Status, listed: string[]) {
  const named = key?.groups.filter((pattern) => !pattern.endsWith("*")) ?? [];
  const known = new Set([...(counters?.public_groups ?? []), ...named, ...listed]);
  return [...known].filter((group) => reaches(key?.groups, group));
}
