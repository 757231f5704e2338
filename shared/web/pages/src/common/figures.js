// @ts-check
// What a poll's own figures add up to. Both pages take them from here, so that no two of them disagree.

/** @import { Kind, Option, Poll } from "./types.js" */

/** @type {(poll: Poll) => Kind} */
export const kindOf = (poll) => (poll.schedule ? "appointment" : poll.options ? "vote" : "signup");

/**
 * Whether seats can no longer be taken, changed or given up. A revocation frees no seat in a poll that has ended.
 * @param {Poll} poll
 */
export const hasEnded = (poll) =>
  Boolean(poll.closed_at) || poll.status === "closed" || (poll.status === "full" && poll.when_full === "close");

/** @param {Option} option */
export const roomIn = (option) => (option.capacity ? Math.max(option.capacity - option.votes, 0) : Infinity);

/**
 * How many more voters could be seated. Each of them needs an option with room, as well as a seat.
 * @param {Poll} poll
 */
export function seatsLeft(poll) {
  if (hasEnded(poll)) return 0;
  const room = poll.options?.reduce((sum, option) => sum + roomIn(option), 0) ?? Infinity;
  return Math.min(poll.capacity - poll.taken, room);
}

/**
 * Whether a newcomer would join the waiting list.
 * @param {Poll} poll
 */
export const listHasRoom = (poll) => poll.status === "full" && (poll.waiting ?? 0) < (poll.waitlist ?? 0);
