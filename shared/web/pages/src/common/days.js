// @ts-check
// Sorts an appointment's slots into the columns and rows of its grid, by the browser's wall clock.

/** @import { Schedule } from "./types.js" */

export const DAY_MINUTES = 1440;

/**
 * @typedef {object} PlacedSlot
 * @property {string} start
 * @property {Date} time
 * @property {number} minute Since the midnight that begins its column's date, so it can be over a day.
 * @property {boolean} repeated Whether the clock has gone back, and shows this time for the second time.
 */

/**
 * @typedef {object} Day
 * @property {Date} date Its noon.
 * @property {Map<number, PlacedSlot>} rows By a number that sorts in time order, and is alike for every day.
 */

/** @param {Date} time */
const minuteOf = (time) => time.getHours() * 60 + time.getMinutes();

/** @param {string} clock Such as "09:30". */
const parseClock = (clock) => Number(clock.slice(0, -3)) * 60 + Number(clock.slice(-2));

/**
 * The minute of the day at which a column begins. It lies halfway through the hours that have no slots, so that an
 * evening that passes midnight stays in one column, also when a clock change shifts it.
 * @param {Schedule} schedule
 * @param {Date} first The first slot.
 */
function firstMinute({ day_start: from = "00:00", day_end: to = "24:00" }, first) {
  const unused = (parseClock(from) - parseClock(to) + DAY_MINUTES) % DAY_MINUTES;
  return unused ? Math.max(minuteOf(first) - unused / 2, 0) : 0;
}

/**
 * @param {Schedule} schedule
 * @param {string[]} starts In time order.
 * @returns {Day[]}
 */
export function daysOf(schedule, starts) {
  const begin = firstMinute(schedule, new Date(starts[0]));
  /** @type {Day[]} */
  const days = [];
  let latest = -1;
  for (const start of starts) {
    const time = new Date(start);
    const daysBack = minuteOf(time) < begin ? 1 : 0;
    const date = new Date(time.getFullYear(), time.getMonth(), time.getDate() - daysBack, 12);
    if (date > (days.at(-1)?.date ?? -Infinity)) {
      days.push({ date, rows: new Map() });
      latest = -1;
    }
    const minute = minuteOf(time) + daysBack * DAY_MINUTES;
    const repeated = minute <= latest;
    latest = Math.max(latest, minute);
    // A repeated time follows the latest minute so far, and comes before the next one.
    const row = repeated ? latest + (minute + 1) / (3 * DAY_MINUTES) : minute;
    days[days.length - 1].rows.set(row, { start, time, minute, repeated });
  }
  return days;
}
