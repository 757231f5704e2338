// @ts-check
// A voter's read of a poll may be a second old, while their own ballot and the answer to their own request are exact.
// These functions bring the poll up to date with what is exact.

/** @import { Ballot, Poll } from "../common/types.js" */
import { hasEnded, roomIn } from "../common/figures.js";

/** @param {Ballot | null} ballot */
export const isWaiting = (ballot) => ballot?.state === "waiting";

/** @param {Ballot | null} ballot */
export const isSeated = (ballot) => ballot?.state === "seated";

/** @param {Ballot | null} ballot */
export const isHeld = (ballot) => ballot?.state === "held";

/**
 * Rewrites each tally from its old value and its choice, and keeps it within its limit. The seats have no choice.
 * @param {Poll} poll
 * @param {(value: number, choice?: string) => number} change
 * @returns {Poll}
 */
function retally(poll, change) {
  const within = (/** @type {number} */ value, limit = poll.capacity) => Math.max(0, Math.min(value, limit));
  const taken = within(change(poll.taken));
  const running = !poll.closed_at && (poll.status === "open" || poll.status === "full");
  return {
    ...poll,
    taken,
    status: running ? (taken === poll.capacity ? "full" : "open") : poll.status,
    options: poll.options?.map((option) => ({
      ...option, votes: within(change(option.votes, option.id), option.capacity || poll.capacity),
    })),
    slots: poll.slots?.map((slot) => ({ ...slot, available: within(change(slot.available, slot.start)) })),
  };
}

/**
 * What a ballot adds to each tally: its seats, or 0.
 * @param {Ballot | null} ballot
 * @returns {(choice?: string) => number}
 */
function weight(ballot) {
  const choices = new Set(ballot?.choices);
  const seats = ballot && !isWaiting(ballot) ? (ballot.seats ?? 1) : 0;
  return (choice) => (choice === undefined || choices.has(choice) ? seats : 0);
}

/**
 * How many seats the voter could have with some choices. Those that their ballot has already count as free.
 * @type {(poll: Poll, choices: string[], ballot: Ballot | null) => number}
 */
export function roomFor(poll, choices, ballot) {
  const own = weight(ballot);
  const options = poll.options?.filter(({ id }) => choices.includes(id)) ?? [];
  const free = hasEnded(poll) ? 0 : poll.capacity - poll.taken;
  return Math.min(free + own(), ...options.map((option) => roomIn(option) + own(option.id)));
}

/**
 * The poll once the voter has gone from one ballot to another.
 * @param {Poll} poll
 * @param {Ballot | null} from
 * @param {Ballot | null} to
 * @returns {Poll}
 */
export function moved(poll, from, to) {
  const [before, after] = [weight(from), weight(to)];
  // The seat may have gone straight to someone who waited, and only a read can tell.
  if (poll.waiting && before() && !to) return poll;
  const waiting = Math.max((poll.waiting ?? 0) - Number(isWaiting(from)) + Number(isWaiting(to)), 0);
  const held = Math.max((poll.held ?? 0) - (isHeld(from) ? before() : 0) + (isHeld(to) ? after() : 0), 0);
  // One who asks for one seat and no capped option waits only if there is none.
  const isCapped = poll.options?.some(({ id, capacity }) => capacity && to?.choices.includes(id));
  const isFull = !from && isWaiting(to) && (to?.seats ?? 1) === 1 && !isCapped;
  const filled = isFull ? { ...poll, taken: poll.capacity } : poll;
  return { ...retally(filled, (value, choice) => value - before(choice) + after(choice)), waiting, held };
}

/**
 * The poll with no tally below what the voter's own ballot gives it.
 * @param {Poll} poll
 * @param {Ballot | null} ballot
 */
export function including(poll, ballot) {
  const own = weight(ballot);
  return retally(poll, (value, choice) => Math.max(value, own(choice)));
}

/**
 * The poll as a refusal has just shown it to be.
 * @param {Poll} poll
 * @param {string} code
 * @param {Ballot | null} ballot
 * @returns {Poll}
 */
export function refusedWith(poll, code, ballot) {
  if (code === "poll_closed") return { ...poll, status: "closed" };
  if (code !== "poll_full") return poll;
  return { ...poll, status: "full", taken: poll.capacity, waiting: ballot ? poll.waiting : (poll.waitlist ?? 0) };
}

/**
 * The poll at the service's time `now`. In a first-come poll, nobody should lose a seat waiting for the next read.
 * @param {Poll} poll
 * @param {number} now
 * @returns {Poll}
 */
export function at(poll, now) {
  if (Date.parse(poll.closes_at ?? "") <= now) return { ...poll, status: "closed" };
  const opened = poll.status === "scheduled" && Date.parse(poll.opens_at ?? "") <= now;
  return opened ? { ...poll, status: poll.taken < poll.capacity ? "open" : "full" } : poll;
}
