// Dates and wall-clock times in a named zone, which need not be the browser's.

export const MINUTE = 60_000;
export const DAY = 86_400_000;

export const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

const formats = new Map<string, Intl.DateTimeFormat>();

/** Swedish writes dates and times as ISO 8601 does. It throws for a zone that is unknown. */
function formatIn(timeZone: string) {
  let format = formats.get(timeZone);
  format ??= new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  formats.set(timeZone, format);
  return format;
}

export function isZone(zone: string) {
  try {
    // Browsers take an offset for a zone, and the service does not.
    return /^[A-Z]/.test(zone) && Boolean(formatIn(zone));
  } catch {
    return false;
  }
}

/** What the zone's clocks show at an instant, as "2027-03-02T09:00". */
export const wallClock = (instant: number, zone: string) => formatIn(zone).format(instant).replace(" ", "T");

/** The same, as if the zone were UTC. */
export const wallTime = (instant: number, zone: string) => Date.parse(`${wallClock(instant, zone)}Z`);

export const dateAt = (instant: number, zone: string) => wallClock(instant, zone).slice(0, 10);

export const addDays = (date: string, days: number) =>
  new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);

/** The `length` days that end today. */
export function lastDays(length: number, now: number, zone: string) {
  const to = dateAt(now, zone);
  return { from: addDays(to, 1 - length), to };
}

/**
 * Finds the instant at which the zone's clocks show `wall`. On the night of a clock change they may skip it, and then
 * the offset from before the change is used, or show it twice, and then the first is.
 */
export function instantOf(wall: string, zone: string) {
  const asUTC = Date.parse(`${wall}Z`);
  const candidates = [asUTC - DAY, asUTC + DAY].map((near) => asUTC - (wallTime(near, zone) - near));
  const real = [...new Set(candidates)].filter((instant) => wallClock(instant, zone) === wall);
  return { instant: real[0] ?? candidates[0], happens: (["never", "once", "twice"] as const)[real.length] };
}
