// @ts-check
// An appointment's slots as a grid in the browser's time zone: a heat map of who can come, over which a voter drags
// their own times.

/** @import { Poll, Slot } from "./types.js" */
/** @import { Words } from "./english.js" */
import { el, say } from "./dom.js";
import { followDrags } from "./drag.js";

/** @typedef {{start: string, time: Date, minute: number, repeated: boolean}} PlacedSlot */
/** @typedef {{time: Date, latest: number, rows: Map<number, PlacedSlot>}} Day */
/** @typedef {{start: string, name: string, x: number, y: number, node: HTMLElement, look?: string}} Cell */

/** A narrow screen shows fewer days, so that each date and count stays whole. */
const daysPerPage = () => Math.max(4, Math.min(7, Math.floor((document.documentElement.clientWidth - 110) / 40)));

/**
 * Sorts slots, which come in time order, into pages of days. Each slot gets a row that sorts in time order within its
 * day: its minute on the wall clock, unless the clock has gone back, when it follows the latest minute so far.
 * @param {Slot[]} slots
 * @param {number} perPage
 */
function layOut(slots, perPage) {
  /** @type {Day[]} */
  const days = [];
  for (const { start } of slots) {
    const time = new Date(start);
    const minute = time.getHours() * 60 + time.getMinutes();
    if (days.at(-1)?.time.toDateString() !== time.toDateString()) days.push({ time, latest: -1, rows: new Map() });
    const day = days[days.length - 1];
    const repeated = minute <= day.latest;
    day.latest = Math.max(day.latest, minute);
    day.rows.set(repeated ? day.latest + (minute + 1) / 2000 : minute, { start, time, minute, repeated });
  }
  return Array.from({ length: Math.ceil(days.length / perPage) }, (_, i) => days.slice(i * perPage, (i + 1) * perPage));
}

/**
 * The index of the first node that ends beyond a coordinate, or else of the last.
 * @param {Element[]} nodes
 * @param {"right" | "bottom"} side
 * @param {number} coordinate
 */
function indexAt(nodes, side, coordinate) {
  const index = nodes.findIndex((node) => node.getBoundingClientRect()[side] > coordinate);
  return index < 0 ? nodes.length - 1 : index;
}

/**
 * Makes the grid. Only one page of days is in the document at a time.
 * @param {Poll} poll
 * @param {Words} words
 * @param {(starts: Set<string>) => void} [onPick] Without it, the grid only shows.
 * @param {object} [around]
 * @param {HTMLElement} [around.footer] A bar that sticks to the bottom of the screen, over the grid.
 * @param {HTMLElement} [around.caption] Where to say who can come at the slot that is pointed at.
 */
export function slotGrid(poll, words, onPick, { footer, caption } = {}) {
  const slots = poll.slots ?? [];
  const pages = layOut(slots, daysPerPage());
  const crossesChange = new Set(slots.map(({ start }) => new Date(start).getTimezoneOffset())).size > 1;
  let shown = { poll, chosen: /** @type {Set<string>} */ (new Set()), editable: false };
  let page = 0;
  /** @type {Cell[]} */
  let cells = [];
  /** @type {Cell} The cell that Tab reaches. */
  let current;
  /** @type {Cell | undefined} The cell that the caption is about. */
  let pointed;
  /** @type {{from: Cell, adds: boolean, before: Set<string>, after?: Set<string>} | null} A block being picked. */
  let stroke = null;

  const heading = el("h2", { id: "grid-title" });
  const hints = el("span", {},
    el("span", { class: "for-mouse" }, words.mouseHint), el("span", { class: "for-touch" }, words.touchHint));
  const [head, body] = [el("thead"), el("tbody")];
  const table = el("table",
    { class: "grid", role: "grid", "aria-labelledby": "grid-title", "aria-multiselectable": "true" }, head, body);
  const picker = el("select", { "aria-label": words.shownDays },
    pages.map((days) => el("option", {}, words.days(days[0].time, days[days.length - 1].time))));
  picker.addEventListener("change", () => turnTo(picker.selectedIndex));
  const earlier = el("button", { type: "button", "aria-label": words.earlier, click: () => turnTo(page - 1) }, "‹");
  const later = el("button", { type: "button", "aria-label": words.later, click: () => turnTo(page + 1) }, "›");
  const picked = el("span");
  const ownLegend = el("span", {}, el("i", { class: "swatch own" }), words.yours, " · ", picked);
  const zone = words.zone(Intl.DateTimeFormat().resolvedOptions().timeZone);
  const node = el("div", { class: "stack" },
    el("div", {}, heading, el("p", { class: "quiet small" }, zone, " ", hints)),
    pages.length > 1 && el("div", { class: "pager" }, earlier, picker, later),
    table,
    el("p", { class: "legend" }, ownLegend,
      el("span", {}, words.fewer, el("i", { class: "swatch heat" }), words.more)));

  /** @param {number} number */
  function turnTo(number) {
    const days = pages[number];
    if (!days) return;
    page = picker.selectedIndex = number;
    earlier.ariaDisabled = String(page === 0);
    later.ariaDisabled = String(page === pages.length - 1);
    [cells, stroke, pointed] = [[], null, undefined];
    const rows = [...new Map(days.flatMap((day) => [...day.rows]))].sort(([a], [b]) => a - b);
    head.replaceChildren(el("tr", {}, el("td"), days.map(({ time }) =>
      el("th", { scope: "col" }, el("span", {}, words.weekday(time)), " ", words.shortDate(time)))));
    body.replaceChildren(...rows.map(([row, { time, minute, repeated }], y) => {
      const afterGap = y > 0 && row - rows[y - 1][0] > (poll.schedule?.slot_minutes ?? 0);
      return el("tr", { class: afterGap ? "hour after-gap" : minute % 60 === 0 && "hour" },
        el("th", { scope: "row" }, words.clock(time), repeated && el("small", {}, ` ${words.offset(time)}`)),
        days.map((day, x) => addCell(day.rows.get(row), x, y)));
    }));
    current = cells[0];
    current.node.tabIndex = 0;
    paint();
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

  function paint() {
    const tallies = new Map(shown.poll.slots?.map((slot) => [slot.start, slot]));
    const most = Math.max(...[...tallies.values()].map(({ available }) => available));
    const [chosen, settled] = [stroke?.after ?? shown.chosen, shown.poll.chosen];
    table.style.setProperty("--digits", String(String(most).length));
    say(picked, words.slots(chosen.size));
    for (const cell of cells) {
      const { available = 0, names } = tallies.get(cell.start) ?? {};
      const who = names?.length ? `: ${words.names(names, available)}` : "";
      const label = `${cell.name}, ${words.available(available)}${who}`;
      const start = Date.parse(cell.start);
      const isSettled = Boolean(settled && Date.parse(settled.start) <= start && start < Date.parse(settled.end));
      const look = [label, most, chosen.has(cell.start), isSettled].join();
      if (look === cell.look) continue;
      cell.look = look;
      cell.node.textContent = available ? String(available) : "";
      cell.node.title = cell.node.ariaLabel = label;
      cell.node.ariaSelected = String(chosen.has(cell.start));
      cell.node.classList.toggle("settled", isSettled);
      cell.node.style.setProperty("--heat", String(available && 0.15 + (0.85 * available) / most));
    }
    pointAt(pointed);
  }

  /** @param {Cell | undefined} cell */
  function pointAt(cell) {
    pointed = cell ?? pointed;
    if (caption) say(caption, pointed?.node.title ?? words.whoHint);
  }

  /** @param {EventTarget | null} target */
  const cellOf = (target) => cells.find((cell) => cell.node === target);

  /** @type {(cell: Cell, options?: FocusOptions) => void} */
  function focus(cell, options) {
    current.node.tabIndex = -1;
    current = cell;
    cell.node.tabIndex = 0;
    cell.node.focus(options);
  }

  /** @param {Cell} from */
  const strokeFrom = (from, adds = !shown.chosen.has(from.start)) => ({ from, adds, before: shown.chosen });

  /**
   * Paints the block from the stroke's first cell to a column and a row.
   * @param {{x: number, y: number}} to
   */
  function stretch(to) {
    if (!stroke || !shown.editable) return;
    const { from, adds, before } = stroke;
    /** @type {(value: number, a: number, b: number) => boolean} */
    const between = (value, a, b) => Math.min(a, b) <= value && value <= Math.max(a, b);
    stroke.after = new Set(before);
    for (const { start, x, y } of cells) {
      if (between(x, from.x, to.x) && between(y, from.y, to.y)) stroke.after[adds ? "add" : "delete"](start);
    }
    paint();
  }

  /** @param {boolean} keep */
  function endStroke(keep) {
    const after = stroke?.after;
    stroke = null;
    if (keep && after) onPick?.(after);
    paint();
  }

  /** @param {Cell} cell */
  function toggle(cell) {
    stroke = strokeFrom(cell);
    stretch(cell);
    endStroke(true);
  }

  /** Where the pointer that is down has last been, as "column,row". It is null while none is down. */
  let dragged = /** @type {string | null} */ (null);
  if (onPick) {
    followDrags(table, {
      begin(target) {
        const cell = cellOf(target);
        if (!cell || !shown.editable) return false;
        focus(cell, { preventScroll: true });
        [stroke, dragged] = [strokeFrom(cell), ""];
        return true;
      },
      // Going by position, and not by the element under the pointer, lets a drag pass under the sticky bars.
      reach(point) {
        const x = indexAt([...head.querySelectorAll("th")], "right", point.x);
        const y = indexAt([...body.rows], "bottom", point.y);
        if (dragged !== `${x},${y}`) stretch({ x, y });
        dragged = `${x},${y}`;
      },
      end(keep) {
        dragged = null;
        endStroke(keep);
      },
      view: () => ({
        top: head.offsetHeight,
        bottom: Math.min(innerHeight, footer?.getBoundingClientRect().top || Infinity),
      }),
    });
  }

  /** @type {(x: number, y: number) => Cell | undefined} */
  const nearestIn = (x, y) =>
    cells.filter((cell) => cell.x === x).sort((a, b) => Math.abs(a.y - y) - Math.abs(b.y - y))[0];

  /**
   * The cell that a key leads to, which may be on another page.
   * @param {KeyboardEvent} event
   */
  function destination({ key, shiftKey }) {
    const { x, y } = current;
    const column = cells.filter((cell) => cell.x === x);
    const turn = (/** @type {number} */ step) => {
      if (shiftKey || !pages[page + step]) return current;
      turnTo(page + step);
      return nearestIn(step > 0 ? 0 : pages[page].length - 1, y);
    };
    /** @type {Record<string, (() => Cell | undefined) | undefined>} */
    const moves = {
      ArrowUp: () => column.findLast((cell) => cell.y < y) ?? current,
      ArrowDown: () => column.find((cell) => cell.y > y) ?? current,
      ArrowLeft: () => nearestIn(x - 1, y) ?? turn(-1),
      ArrowRight: () => nearestIn(x + 1, y) ?? turn(1),
      Home: () => column[0],
      End: () => column.at(-1),
      PageUp: () => turn(-1),
      PageDown: () => turn(1),
    };
    return moves[key]?.();
  }

  table.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || dragged !== null) return;
    current = cellOf(event.target) ?? current;
    if (event.key === " " || event.key === "Enter") {
      event.preventDefault();
      return toggle(current);
    }
    const to = destination(event);
    if (!to) return;
    event.preventDefault();
    stroke = event.shiftKey ? (stroke ?? strokeFrom(current, true)) : null;
    stretch(to);
    if (stroke?.after) onPick?.(stroke.after);
    focus(to);
  });
  // A screen reader clicks with no pointer.
  table.addEventListener("click", (event) => {
    const cell = cellOf(event.target);
    if (cell && !event.pointerType && !event.detail) toggle(cell);
  });
  table.addEventListener("pointerover", (event) => event.pointerType === "mouse" && pointAt(cellOf(event.target)));
  table.addEventListener("focusin", (event) => pointAt(cellOf(event.target)));
  table.addEventListener("focusout", (event) => {
    if (dragged === null && !cellOf(event.relatedTarget)) stroke = null;
  });

  /**
   * @param {Poll} poll
   * @param {{chosen: Set<string>, editable: boolean}} own
   */
  function show(poll, { chosen, editable }) {
    shown = { poll, chosen, editable };
    // A block picked by keyboard is over once the choices have changed in any other way.
    if (!editable || (dragged === null && stroke?.after?.size !== chosen.size)) stroke = null;
    say(heading, editable ? words.pickTimes : words.everyonesTimes);
    hints.hidden = !editable;
    ownLegend.hidden = !editable && !chosen.size;
    table.ariaReadOnly = String(!editable);
    paint();
  }

  turnTo(0);
  return { node, show };
}
