// @ts-check
// Numbers and times as text, in the browser's time zone.

/** @typedef {string | number | Date} Time */

const UNITS = /** @type {const} */ ([["day", 86_400], ["hour", 3600], ["minute", 60]]);

/**
 * @param {string} locale The language of the words.
 * @param {string} [own] The browser's own locale, whose order of day and month and whose clock the reader expects.
 */
export function formats(locale, own = locale) {
  const { hourCycle } = new Intl.DateTimeFormat(own, { hour: "numeric" }).resolvedOptions();
  const dates = (/** @type {Intl.DateTimeFormatOptions} */ options) =>
    new Intl.DateTimeFormat(locale, { hourCycle, ...options });
  const of = (/** @type {Intl.DateTimeFormat} */ format) => (/** @type {Time} */ time) => format.format(new Date(time));
  const date = /** @type {const} */ ({ year: "numeric", month: "short", day: "numeric" });
  const clock = /** @type {const} */ ({ hour: "numeric", minute: "2-digit" });
  const toTheMinute = of(dates({ ...date, ...clock, timeZoneName: "short" }));
  const toTheSecond = of(dates({ ...date, ...clock, second: "2-digit", timeZoneName: "short" }));
  const [ranges, offsets] = [dates({ month: "short", day: "numeric" }), dates({ timeZoneName: "shortOffset" })];
  return {
    number: new Intl.NumberFormat(locale).format,
    moment: toTheMinute,
    /** A moment that the reader will race against, so its seconds are shown if it has any. */
    deadline: (/** @type {Time} */ time) => (new Date(time).getSeconds() ? toTheSecond : toTheMinute)(time),
    day: of(dates({ month: "short", day: "numeric", weekday: "short" })),
    weekday: of(dates({ weekday: "short" })),
    shortDate: of(new Intl.DateTimeFormat(own, { month: "numeric", day: "numeric", calendar: "gregory" })),
    clock: of(dates(clock)),
    days: (/** @type {Time} */ from, /** @type {Time} */ to) => ranges.formatRange(new Date(from), new Date(to)),
    /** A length of time, in the largest unit that gives a whole number. */
    duration(/** @type {number} */ seconds) {
      const [unit, size] = UNITS.find(([, size]) => seconds % size === 0) ?? ["second", 1];
      return new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay: "long" }).format(seconds / size);
    },
    offset: (/** @type {Time} */ time) =>
      offsets.formatToParts(new Date(time)).find((part) => part.type === "timeZoneName")?.value ?? "",
  };
}

/**
 * A wait in seconds as whole days, and the rest as on a timer: "4:05" or "1:04:05".
 * @param {number} seconds
 */
export function timer(seconds) {
  const [days, hours] = [Math.floor(seconds / 86_400), Math.floor(seconds / 3600) % 24];
  const parts = [...(days || hours ? [hours] : []), Math.floor(seconds / 60) % 60, seconds % 60];
  return { days, rest: parts.map((part, i) => String(part).padStart(i ? 2 : 1, "0")).join(":") };
}
