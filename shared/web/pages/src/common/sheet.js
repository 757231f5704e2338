// @ts-check
// The table of an appointment's slots: a heat map of who can come, with one page of days in the document at a time.

/** @import { Poll } from "./types.js" */
/** @import { Day, PlacedSlot } from "./days.js" */
/** @import { Words } from "./english.js" */
import { DAY_MINUTES, daysOf } from "./days.js";
import { el } from "./dom.js";

/**
 * @typedef {object} Cell
 * @property {string} start
 * @property {string} name Its day and time.
 * @property {number} x
 * @property {number} y
 * @property {HTMLElement} node
 * @property {boolean} [past]
 * @property {string} [look] All that it was last painted with.
 */

/** A narrow screen, or large text, gets fewer days, so that each date and count stays whole. */
function daysThatFit() {
  const root = document.documentElement;
  const rem = parseFloat(getComputedStyle(root).fontSize);
  const [margins, times, day] = [46, 4.1 * rem, 2.4 * rem];
  return Math.max(2, Math.min(7, Math.floor((root.clientWidth - margins - times) / day)));
}

/**
 * @param {Poll} poll
 * @param {Words} words
 * @param {() => void} onTurn Called when the cells have been replaced, and need painting.
 */
export function slotSheet(poll, words, onTurn) {
  const [schedule, slots] = [poll.schedule, poll.slots ?? []];
  const days = schedule ? daysOf(schedule, slots.map(({ start }) => start)) : [];
  const slotLength = (schedule?.slot_minutes ?? 0) * 60_000;
  const crossesChange = new Set(slots.map(({ start }) => new Date(start).getTimezoneOffset())).size > 1;
  /** @type {Day[][]} */
  let pages = [];
  let [perPage, page] = [0, 0];
  /** @type {Cell[]} */
  let cells = [];

  const [head, body] = [el("thead"), el("tbody")];
  const table = el("table",
    { class: "grid", role: "grid", "aria-labelledby": "grid-title", "aria-multiselectable": "true" }, head, body);
  const picker = el("select", { "aria-label": words.shownDays });
  picker.addEventListener("change", () => turnTo(picker.selectedIndex));
  const earlier = el("button", { type: "button", "aria-label": words.earlier, click: () => turnTo(page - 1) }, "‹");
  const later = el("button", { type: "button", "aria-label": words.later, click: () => turnTo(page + 1) }, "›");
  const pager = el("div", { class: "pager" }, earlier, picker, later);

  /** @type {(start: string, now: number) => boolean} */
  const isPast = (start, now) => Date.parse(start) + slotLength <= now;

  /** @param {number} number */
  function turnTo(number) {
    const shown = pages[number];
    if (!shown) return false;
    page = picker.selectedIndex = number;
    earlier.ariaDisabled = String(page === 0);
    later.ariaDisabled = String(page === pages.length - 1);
    cells = [];
    const rows = [...new Map(shown.flatMap((day) => [...day.rows]))].sort(([a], [b]) => a - b);
    const midnight = rows.findIndex(([, { minute }]) => minute >= DAY_MINUTES);
    head.replaceChildren(el("tr", {}, el("td"), shown.map(({ date }) =>
      el("th", { scope: "col" }, el("span", {}, words.weekday(date)), " ", words.shortDate(date)))));
    body.replaceChildren(...rows.map(([row, { time, minute, repeated }], y) => {
      const remark = repeated ? words.offset(time) : y === midnight && words.nextDay;
      return el("tr", { class: y === midnight ? "hour midnight" : minute % 60 === 0 && "hour" },
        el("th", { scope: "row" }, words.clock(time), remark && el("small", {}, ` ${remark}`)),
        shown.map((day, x) => addCell(day.rows.get(row), x, y)));
    }));
    onTurn();
    return true;
  }

  /** @type {(slot: PlacedSlot | undefined, x: number, y: number) => HTMLElement} */
  function addCell(slot, x, y) {
    if (!slot) return el("td", { class: "none" });
    const { start, time } = slot;
    const name = `${words.day(time)} ${words.clock(time)}${crossesChange ? ` ${words.offset(time)}` : ""}`;
    const cell = { start, name, x, y, node: el("td", { role: "gridcell", tabindex: -1, "data-start": start }) };
    cells.push(cell);
    return cell.node;
  }

  /**
   * Splits the days into pages that fit the screen, unless they still do, and opens the one that has a slot.
   * @param {string} [start] By default, the first slot that is showing.
   */
  function layOut(start) {
    const fitting = daysThatFit();
    if (fitting === perPage && !start) return;
    start ??= cells[0]?.start;
    perPage = fitting;
    pages = Array.from({ length: Math.ceil(days.length / perPage) },
      (_, i) => days.slice(i * perPage, (i + 1) * perPage));
    picker.replaceChildren(...pages.map((some) =>
      el("option", {}, words.days(some[0].date, some[some.length - 1].date))));
    pager.hidden = pages.length < 2;
    const day = days.findIndex(({ rows }) => [...rows.values()].some((slot) => slot.start === start));
    turnTo(Math.floor(Math.max(day, 0) / perPage));
  }

  /** @type {(poll: Poll, chosen: Set<string>, now: number) => void} */
  function paint(latestPoll, chosen, now) {
    const [latest, settled] = [latestPoll.slots ?? [], latestPoll.chosen];
    const tallies = new Map(latest.map((slot) => [slot.start, slot]));
    const most = Math.max(...latest.map(({ available }) => available));
    table.style.setProperty("--digits", String(String(most).length));
    for (const cell of cells) {
      const { available = 0, names } = tallies.get(cell.start) ?? {};
      cell.past = isPast(cell.start, now);
      const who = names?.length ? `: ${words.names(names, available)}` : "";
      const label = `${cell.name}${cell.past ? ` (${words.past})` : ""}, ${words.available(available)}${who}`;
      const start = Date.parse(cell.start);
      const isSettled = Boolean(settled && Date.parse(settled.start) <= start && start < Date.parse(settled.end));
      const look = [label, most, chosen.has(cell.start), isSettled].join();
      if (look === cell.look) continue;
      cell.look = look;
      cell.node.textContent = available ? String(available) : "";
      cell.node.title = cell.node.ariaLabel = label;
      cell.node.ariaSelected = String(chosen.has(cell.start));
      cell.node.classList.toggle("settled", isSettled);
      cell.node.classList.toggle("past", cell.past);
      cell.node.style.setProperty("--heat", String(available && 0.15 + (0.85 * available) / most));
    }
  }

  return {
    table, head, body, pager, isPast, layOut, paint,
    cells: () => cells,
    /** Turns some pages on or back, and says whether there was such a page. */
    turn: (/** @type {number} */ step) => turnTo(page + step),
  };
}
