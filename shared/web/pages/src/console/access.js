// @ts-check
// What the console offers, derived from the key and the poll. The service decides again on every call: this only
// keeps the console from showing what would be refused.

import { hasEnded } from "../common/figures.js";
import { DAY } from "./calendar.js";

/** @import { Poll, ScopedKey, Status } from "./types.js" */

/** The scopes that allow each action, as in shared/web/auth/access.go. */
const SCOPES = {
  readCounts: ["counters:count", "counters:read", "counters:manage"],
  listCounts: ["counters:read", "counters:manage"],
  readPoll: ["polls:vote", "polls:read", "polls:manage"],
  listBallots: ["polls:read", "polls:manage"],
  managePoll: ["polls:manage"],
};

/**
 * Whether an id is among a key's groups or polls. The main key has no such list, and reaches all.
 * @param {string[] | undefined} patterns
 * @param {string} id
 */
export const reaches = (patterns, id) =>
  patterns?.some((pattern) => (pattern.endsWith("*") ? id.startsWith(pattern.slice(0, -1)) : id === pattern)) ?? true;

/**
 * @param {ScopedKey | undefined} key Undefined for the main key, which may do everything.
 * @param {keyof typeof SCOPES} action
 */
export const may = (key, action) => !key || SCOPES[action].some((scope) => key.scopes.includes(scope));

/**
 * The sections that are of use to whoever is signed in.
 * @param {Status} status
 */
export function sections({ key, counters }) {
  const offered = {
    counters: Boolean(counters) && may(key, "readCounts"),
    polls: may(key, "readPoll"),
    keys: !key,
    erase: may(key, "managePoll"),
  };
  return Object.entries(offered).filter(([, yes]) => yes).map(([name]) => name);
}

/**
 * The groups to choose from: those that the service lists, and those that are known to be meant but have no visit yet.
 * @param {Status} status
 * @param {string[]} listed
 */
export function groupsToOffer({ key, counters }, listed) {
  const named = key?.groups.filter((pattern) => !pattern.endsWith("*")) ?? [];
  const known = new Set([...(counters?.public_groups ?? []), ...named, ...listed]);
  return [...known].filter((group) => reaches(key?.groups, group));
}

/**
 * What can be done to a poll as it stands.
 * @param {Poll} poll
 * @param {ScopedKey | undefined} key
 */
export function controls(poll, key) {
  const [reads, manages] = [may(key, "listBallots"), may(key, "managePoll")];
  const closed = poll.status === "closed";
  // A poll that only ran out of time can be given more. One that was closed by hand, or filled, has ended for good.
  const ranOut = closed && Date.parse(poll.closed_at ?? "") === Date.parse(poll.closes_at ?? "");
  const ended = hasEnded(poll) && !ranOut;
  return {
    edit: manages,
    changeTerms: manages && !ended,
    close: manages && (!closed || ranOut),
    invite: manages && !closed && (!ended || Boolean(poll.waitlist)),
    share: Boolean(poll.public),
    people: reads,
    revoke: manages,
    codes: manages && Boolean(poll.codes),
    choose: manages && Boolean(poll.schedule),
  };
}

const LAST_INSTANT = Date.parse("9999-12-31T00:00:00Z");

/**
 * When a personal link expires. Like a guest's token, it lasts 30 days past the poll's close, or else a year.
 * @param {Poll} poll
 * @param {number} now
 */
export function linkExpiry(poll, now) {
  const starts = [poll.opens_at, poll.schedule?.to].map((time) => (time ? Date.parse(time) : now));
  const expiry = poll.closes_at ? Date.parse(poll.closes_at) + 30 * DAY : Math.max(now, ...starts) + 365 * DAY;
  return new Date(Math.floor(Math.min(expiry, LAST_INSTANT) / 1000) * 1000).toISOString();
}
