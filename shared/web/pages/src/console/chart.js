// @ts-check
// Days as stacked columns. The chart is a slider over the days, so that a keyboard and a screen reader get every figure
// that a pointer does.

import { el, fill, say } from "../common/dom.js";
import { count, words } from "./text.js";

/** @import { Day } from "./types.js" */

// A day of history is a plain date, which the browser's zone must not shift.
const [withoutYear, withYear] = /** @type {const} */ ([undefined, "numeric"])
  .map((year) => new Intl.DateTimeFormat("en", { timeZone: "UTC", year, month: "short", day: "numeric" }));
/** @type {Record<string, number>} */
const STEPS = { ArrowLeft: 1, ArrowDown: 1, ArrowRight: -1, ArrowUp: -1, Home: Infinity, End: -Infinity };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 2 }).format;

/** A round number at or above `most`, whose half is whole too. */
function ceiling(/** @type {number} */ most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].map((step) => Math.round(step * power));
  return tops.find((top) => top >= most && top % 2 === 0) ?? 10 * power;
}

export function dailyChart() {
  /** @type {Day[]} */
  let days = [];
  let dates = withoutYear;
  /** The day in the readout, counted back from the last. */
  let back = 0;
  const readout = el("p", { class: "readout", "aria-hidden": "true" });
  const scale = el("div", { class: "scale", "aria-hidden": "true" });
  const axis = el("div", { class: "axis", "aria-hidden": "true" });
  const columns = el("div", { class: "days" });
  const quiet = el("p", { class: "no-visits quiet" });
  const slider = { role: "slider", tabindex: 0, "aria-label": "Visits by day", "aria-valuemin": 1 };
  const plot = el("div", { class: "plot", ...slider }, columns, quiet);
  plot.addEventListener("keydown", keydown);
  plot.addEventListener("pointermove", aim);
  plot.addEventListener("pointerdown", aim);
  const dayName = (/** @type {Day} */ day) => dates.format(Date.parse(day.date));

  /** @param {number} to */
  function point(to) {
    back = Math.max(0, Math.min(to, days.length - 1));
    const index = days.length - 1 - back;
    const day = days[index];
    const figures = `${count(day.total, "visit")} · ${words.number(day.pc)} PC · ${words.number(day.mobile)} mobile`;
    fill(readout, el("strong", {}, dayName(day)), ` ${figures}`);
    Object.assign(plot, { ariaValueMax: days.length, ariaValueNow: index + 1 });
    plot.ariaValueText = `${dayName(day)}: ${figures}`;
    plot.style.setProperty("--index", String(index));
  }

  /** @param {PointerEvent} event */
  function aim(event) {
    const { right, width } = plot.getBoundingClientRect();
    point(Math.floor(((right - event.clientX) / width) * days.length));
  }

  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    point(back + step);
  }

  /** @param {Day[]} next */
  function show(next) {
    days = next;
    const [first, middle, last] = [0, days.length >> 1, days.length - 1].map((i) => days[i]);
    dates = days.length > 90 || first.date.slice(0, 4) !== last.date.slice(0, 4) ? withYear : withoutYear;
    const most = Math.max(...days.map((day) => day.total));
    const top = ceiling(most);
    plot.style.setProperty("--days", String(days.length));
    fill(columns, days.map((day) => el("span", { "--pc": day.pc / top, "--mobile": day.mobile / top })));
    fill(scale, [top, top / 2, 0].map((value) => el("span", {}, compact(value))));
    fill(axis, [first, middle, last].map((day) => el("span", {}, dayName(day))));
    say(quiet, most ? "" : "No visits in these days");
    point(back);
  }

  return {
    show,
    node: el("div", { class: "chart" }, readout, scale, plot, axis),
    legend: el("span", {}, el("i", { class: "swatch" }), "PC", el("i", { class: "swatch mobile" }), "Mobile"),
  };
}
