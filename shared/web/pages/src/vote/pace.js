// @ts-check
// When to read the voter's ballot. The poll's view is shared and cached, but each read of a ballot reaches the table,
// so a crowd's pages read it only when it may have changed.

/** @import { Poll } from "../common/types.js" */
/** @import { Facts } from "./facts.js" */
import { maxSeats } from "../common/figures.js";
import { isBarred } from "./facts.js";
import { isHeld, isSeated, isWaiting } from "./tallies.js";

const SECOND = 1000;
/** A change that others explain could still hide the voter's own, so it leads to a read after this long. */
const PATIENCE = 30 * SECOND;
/** One who expects no news has their ballot read at most this often. */
const REST = 10 * SECOND;

/** Whether the voter is about to get a confirmation or a code. @param {Facts} facts */
const expectsNews = ({ poll, ballot }) => isHeld(ballot) || Boolean(isSeated(ballot) && poll?.codes && !ballot?.code);

/** A promotion starts a hold's time, so those who wait for a short one look more often. @param {Poll | null} poll */
const waitersPatience = (poll) =>
  Math.min(Math.max(((poll?.hold_seconds || Infinity) * SECOND) / 4, 2 * SECOND), PATIENCE);

/** All of a view that a ballot has a part in. @param {Poll} poll */
const figuresOf = ({ status, taken, waiting = 0, options, slots }) =>
  JSON.stringify([status, taken, waiting, options?.map(({ votes }) => votes), slots]);

/**
 * How long the ballot may stay unread, now that the poll has gone from what the facts say to a new view.
 * @type {(facts: Facts, view: Poll) => number}
 */
function delayAfter(facts, view) {
  const { poll, ballot, attempt } = facts;
  if (!poll || (isHeld(ballot) && view.held !== poll.held)) return 0;
  if (figuresOf(poll) === figuresOf(view)) return Infinity;
  // A write that seemed lost may have been only slow.
  if (expectsNews(facts) || attempt?.phase === "lost") return 0;
  // One who finds no button sends no ballot, so this read is all that the organiser's record can show of them.
  if (view.record_refusals && view.status !== poll.status && view.status !== "open" && !ballot && !attempt) return 0;
  const joined = (view.waiting ?? 0) - (poll.waiting ?? 0);
  if (isWaiting(ballot)) return joined < 0 ? 0 : waitersPatience(view);
  const grew = view.taken - poll.taken + joined;
  const couldBeOwn = ballot ? grew <= 0 : grew > 0 && grew <= maxSeats(view);
  return couldBeOwn ? 0 : PATIENCE;
}

/**
 * How long the ballot may stay unread while the view shows nothing. It can change unseen, as when a seat is handed on,
 * but it cannot appear unseen.
 * @param {Facts} facts
 */
function longestUnread(facts) {
  if (expectsNews(facts)) return 10 * SECOND;
  if (isWaiting(facts.ballot)) return waitersPatience(facts.poll);
  return facts.ballot || isBarred(facts) ? 60 * SECOND : Infinity;
}

/** @type {(facts: Facts, now: number) => number} */
const holdLeft = ({ ballot }, now) => (isHeld(ballot) ? Date.parse(ballot?.expires_at ?? "") - now : Infinity);

/**
 * The longest pause before the next read of the poll. Every `now` in this file is the service's time.
 * @type {(facts: Facts, now: number) => number}
 */
export function nextLookIn(facts, now) {
  if (facts.linkFault) return Infinity;
  if (isWaiting(facts.ballot)) return waitersPatience(facts.poll);
  const left = holdLeft(facts, now);
  return Math.min(expectsNews(facts) ? 5 * SECOND : Infinity, left > 0 ? left : Infinity);
}

export function ballotSchedule() {
  let [knownAt, dueAt, suspected] = [-Infinity, Infinity, true];
  return {
    /** A read or a write has just shown the ballot. @param {number} now */
    known(now) {
      [knownAt, dueAt, suspected] = [now, Infinity, false];
    },
    /** The next look must read the ballot. */
    suspect() {
      suspected = true;
    },
    /**
     * Takes note of a new view, and says whether to read the ballot with it.
     * @type {(facts: Facts, view: Poll, now: number) => boolean}
     */
    isDue(facts, view, now) {
      suspected ||= facts.poll?.created_at !== view.created_at || holdLeft(facts, now) <= 0;
      dueAt = Math.min(dueAt, now + delayAfter(facts, view));
      const rest = expectsNews(facts) || isWaiting(facts.ballot) ? 0 : REST;
      return suspected || now >= Math.min(Math.max(dueAt, knownAt + rest), knownAt + longestUnread(facts));
    },
  };
}
