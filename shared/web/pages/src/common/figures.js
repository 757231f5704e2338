// @ts-check
// What a poll's own figures add up to. Both pages take them from here, so that no two of them disagree.

/** @import { Kind, Option, Poll } from "./types.js" */

/**
 * What a poll is to its voters. With holds or parties it hands out seats, and its options are sections, not candidates.
 * @type {(poll: Poll) => Kind}
 */
export function kindOf(poll) {
  if (poll.schedule) return "appointment";
  if (poll.hold_seconds || maxSeats(poll) > 1) return "booking";
  return poll.options ? "vote" : "signup";
}

/**
 * Whether the poll takes no more ballots. One with a list or holds never ends by filling.
 * @param {Poll} poll
 */
export const hasEnded = (poll) =>
  Boolean(poll.closed_at) || poll.status === "closed" || (isLocked(poll) && !poll.waitlist && !poll.hold_seconds);

/**
 * Whether seated voters may not change or withdraw because the poll is full.
 * @param {Poll} poll
 */
export const isLocked = (poll) => poll.status === "full" && poll.when_full === "close";

/** @param {Poll} poll */
export const maxSeats = (poll) => poll.max_seats || 1;

/** @param {Option} option */
export const roomIn = (option) => (option.capacity ? Math.max(option.capacity - option.votes, 0) : Infinity);

/**
 * How many more seats could be taken. Each of them needs an option with room too.
 * @param {Poll} poll
 */
export function seatsLeft(poll) {
  if (hasEnded(poll)) return 0;
  const room = poll.options?.reduce((sum, option) => sum + roomIn(option), 0) ?? Infinity;
  return Math.min(poll.capacity - poll.taken, room);
}

/**
 * Whether a newcomer who gets no seat could wait for one.
 * @param {Poll} poll
 */
export const listHasRoom = (poll) => !hasEnded(poll) && (poll.waiting ?? 0) < (poll.waitlist ?? 0);
