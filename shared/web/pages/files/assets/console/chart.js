// A counter's days as stacked columns. It is a slider over the days, so that a
// keyboard and a screen reader get every figure that a pointer does.

import { el, fill, say } from "../dom.js";
import { words } from "./widgets.js";

// A day of history is a plain date, which the browser's zone must not shift.
const dates = new Intl.DateTimeFormat("en", { timeZone: "UTC", month: "short", day: "numeric" });
const dayName = (day) => dates.format(Date.parse(day.date));
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 2 }).format;

/** A round number at or above `most`, whose half is whole too. */
function ceiling(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((step) => Math.round(step * power)).find((top) => top >= most && top % 2 === 0);
}

export function dailyChart() {
  let days = [];
  /** The day in the readout, counted back from the last. */
  let back = 0;
  const readout = el("p", { class: "readout", "aria-hidden": "true" });
  const scale = el("div", { class: "scale", "aria-hidden": "true" });
  const axis = el("div", { class: "axis", "aria-hidden": "true" });
  const columns = el("div", { class: "days" });
  const quiet = el("p", { class: "no-visits quiet" });
  const plot = el("div", { class: "plot", role: "slider", tabindex: 0, "aria-label": "Visits by day", "aria-valuemin": 1, keydown, pointermove: aim, pointerdown: aim }, columns, quiet);

  function point(to) {
    back = Math.max(0, Math.min(to, days.length - 1));
    const index = days.length - 1 - back;
    const day = days[index];
    const figures = `${words.number(day.total)} ${day.total === 1 ? "visit" : "visits"} · ${words.number(day.pc)} PC · ${words.number(day.mobile)} mobile`;
    fill(readout, el("strong", {}, dayName(day)), ` ${figures}`);
    Object.assign(plot, { ariaValueMax: days.length, ariaValueNow: index + 1, ariaValueText: `${dayName(day)}: ${figures}` });
    plot.style.setProperty("--index", index);
  }

  function aim(event) {
    const { right, width } = plot.getBoundingClientRect();
    point(Math.floor(((right - event.clientX) / width) * days.length));
  }

  function keydown(event) {
    const step = { ArrowLeft: 1, ArrowDown: 1, ArrowRight: -1, ArrowUp: -1, Home: Infinity, End: -Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    point(back + step);
  }

  function show(next) {
    days = next;
    const most = Math.max(...days.map((day) => day.total));
    const top = ceiling(most);
    plot.style.setProperty("--days", days.length);
    fill(columns, days.map((day) => el("span", { "--pc": day.pc / top, "--mobile": day.mobile / top })));
    fill(scale, [top, top / 2, 0].map((value) => el("span", {}, compact(value))));
    fill(axis, [days[0], days[days.length >> 1], days.at(-1)].map((day) => el("span", {}, dayName(day))));
    say(quiet, !most && "No visits in these days");
    point(back);
  }

  return {
    show,
    node: el("div", { class: "chart" }, readout, scale, plot, axis),
    legend: el("span", {}, el("i", { class: "swatch" }), "PC", el("i", { class: "swatch mobile" }), "Mobile"),
  };
}
