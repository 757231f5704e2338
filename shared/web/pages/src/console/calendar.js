// @ts-check
// Dates and wall-clock times in a named zone, which need not be the browser's.

export const DAY = 86_400_000;

export const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/**
 * Swedish writes dates and times as ISO 8601 does. It throws for a zone that is unknown.
 * @param {string} timeZone
 */
function formatIn(timeZone) {
  let format = formats.get(timeZone);
  format ??= new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  formats.set(timeZone, format);
  return format;
}

/** @param {string} zone */
export function isZone(zone) {
  try {
    // Browsers take an offset for a zone, and the service does not.
    return /^[A-Z]/.test(zone) && Boolean(formatIn(zone));
  } catch {
    return false;
  }
}

/**
 * What the zone's clocks show at an instant, as "2027-03-02T09:00".
 * @param {number} instant
 * @param {string} zone
 */
export const wallClock = (instant, zone) => formatIn(zone).format(instant).replace(" ", "T");

/**
 * @param {number} instant
 * @param {string} zone
 */
export const dateAt = (instant, zone) => wallClock(instant, zone).slice(0, 10);

/**
 * @param {string} date
 * @param {number} days
 */
export const addDays = (date, days) => new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);

/**
 * The `length` days that end today.
 * @param {number} length
 * @param {number} now
 * @param {string} zone
 */
export function lastDays(length, now, zone) {
  const to = dateAt(now, zone);
  return { from: addDays(to, 1 - length), to };
}

/**
 * Finds the instant at which the zone's clocks show `wall`. On the night of a clock change they may skip it, and then
 * the offset from before the change is used, or show it twice, and then the first is.
 * @param {string} wall
 * @param {string} zone
 * @returns {{ instant: number, happens: "never" | "once" | "twice" }}
 */
export function instantOf(wall, zone) {
  const asUTC = Date.parse(`${wall}Z`);
  const candidates = [asUTC - DAY, asUTC + DAY].map((near) => asUTC - (Date.parse(`${wallClock(near, zone)}Z`) - near));
  const real = [...new Set(candidates)].filter((instant) => wallClock(instant, zone) === wall);
  return { instant: real[0] ?? candidates[0], happens: /** @type {const} */ (["never", "once", "twice"])[real.length] };
}
