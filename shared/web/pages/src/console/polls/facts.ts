// What follows from a poll as it stands.

import { hasEnded } from "../../common/figures.js";
import type { Poll } from "../kit/api.ts";
import { DAY, MINUTE, wallTime } from "../kit/calendar.ts";

/** The job that a poll was most likely made for. */
export function jobOf(poll: Poll) {
  if (poll.schedule) return "appointment";
  if (poll.hold_seconds) return "sale";
  if (poll.codes) return "drop";
  return poll.options?.length && !poll.options.some((option) => option.capacity) ? "vote" : "signup";
}

/** A poll that only ran out of time is given more by an edit. One that was closed by hand must be reopened. */
export const isClosedByHand = (poll: Poll) =>
  poll.status === "closed" && Date.parse(poll.closed_at ?? "") !== Date.parse(poll.closes_at ?? "");

/** How many codes are lacking, if every free or held seat goes to a ballot of its own. */
export function codesShort(poll: Poll) {
  const toCome = (hasEnded(poll) ? 0 : poll.capacity - poll.taken) + (poll.held ?? 0);
  return poll.codes_free === undefined ? 0 : Math.max(0, toCome + (poll.codes_owed ?? 0) - poll.codes_free);
}

// The service signs for 400 days at most, by its own clock.
const LONGEST_LINK = 399 * DAY;

/** When a personal link that is made now expires: 30 days past the poll's close, or else after a year. */
export function linkExpiry(poll: Poll, now: number) {
  const starts = [poll.opens_at, poll.schedule?.to].map((time) => (time ? Date.parse(time) : now));
  const wanted = poll.closes_at ? Date.parse(poll.closes_at) + 30 * DAY : Math.max(now, ...starts) + 365 * DAY;
  return new Date(Math.min(wanted, now + LONGEST_LINK)).toISOString().replace(/\.\d+/, "");
}

/** The slots at which a meeting can start and run without a gap, by the rule of the service's best times. */
export function fittingStarts({ schedule, slots }: Poll) {
  if (!schedule || !slots) return [];
  const { slot_minutes: slotMinutes = 30, duration_minutes: minutes = slotMinutes, time_zone: zone } = schedule;
  const [length, needed] = [slotMinutes * MINUTE, Math.ceil(minutes / slotMinutes)];
  const real = slots.map(({ start }) => Date.parse(start));
  const wall = real.map((instant) => wallTime(instant, zone));
  // A meeting of days, in slots longer than any clock change, is measured on the wall clock.
  const measured = minutes * MINUTE >= DAY && slotMinutes > 60 ? wall : real;
  let unbroken = 0;
  return slots.flatMap((_, i) => {
    unbroken = real[i] - real[i - 1] <= length || wall[i] - wall[i - 1] === length ? unbroken + 1 : 1;
    const first = i + 1 - needed;
    return unbroken >= needed && measured[i] - measured[first] >= (needed - 1) * length ? [slots[first].start] : [];
  });
}
