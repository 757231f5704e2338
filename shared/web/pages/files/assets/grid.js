// An appointment's slots as a grid in the browser's time zone: a heat map of who
// can come, over which a voter drags their own times.

import { el, say } from "./dom.js";

const DAYS_PER_PAGE = 7;
// A finger that moves sooner than this is scrolling.
const HOLD = 250;
const SCROLL_EDGE = 48;

/**
 * Sorts slots, which come in time order, into pages of days. Each slot gets a
 * `row` that sorts in time order within its day: its minute on the wall clock,
 * unless the clock has gone back, when it follows the latest minute so far.
 */
function layOut(slots) {
  const days = [];
  for (const { start } of slots) {
    const time = new Date(start);
    const minute = time.getHours() * 60 + time.getMinutes();
    if (days.at(-1)?.date !== time.toDateString()) days.push({ date: time.toDateString(), time, latest: -1, slots: new Map() });
    const day = days.at(-1);
    const repeated = minute <= day.latest;
    day.latest = Math.max(day.latest, minute);
    day.slots.set(repeated ? day.latest + (minute + 1) / 2000 : minute, { start, time, minute, repeated });
  }
  const pages = [];
  for (let i = 0; i < days.length; i += DAYS_PER_PAGE) pages.push(days.slice(i, i + DAYS_PER_PAGE));
  return pages;
}

/** Makes the grid. Only one page of days is in the document at a time. `onPick` gets the starts chosen. */
export function slotGrid(poll, words, onPick) {
  const pages = layOut(poll.slots);
  const crossesChange = new Set(poll.slots.map(({ start }) => new Date(start).getTimezoneOffset())).size > 1;
  let state = { chosen: new Set(), editable: false, available: new Map(), most: 0 };
  let page = 0;
  /** The slots of the page, each with its node, column x and row y. */
  let cells = [];
  /** The cell that Tab reaches. */
  let current;
  /** A block being picked: where it began, what was chosen before, and whether it adds or removes. */
  let stroke;

  const heading = el("h2", { id: "grid-title" });
  const hints = el("span", {}, el("span", { class: "for-mouse" }, words.mouseHint), el("span", { class: "for-touch" }, words.touchHint));
  const table = el("table", { class: "grid", role: "grid", "aria-labelledby": "grid-title", "aria-multiselectable": "true" });
  const picker = el("select", { "aria-label": words.shownDays, change: () => turnTo(picker.selectedIndex) },
    pages.map((days) => el("option", {}, words.days(days[0].time, days.at(-1).time))));
  const [earlier, later] = [[words.earlier, "‹", -1], [words.later, "›", 1]].map(([label, sign, step]) =>
    el("button", { type: "button", "aria-label": label, click: () => turnTo(page + step) }, sign));
  const picked = el("span");
  const ownLegend = el("span", {}, el("i", { class: "swatch own" }), words.yours, " · ", picked);
  const node = el("div", { class: "stack" },
    el("div", {}, heading, el("p", { class: "quiet small" }, words.zone(Intl.DateTimeFormat().resolvedOptions().timeZone), " ", hints)),
    pages.length > 1 && el("div", { class: "pager" }, earlier, picker, later),
    table,
    el("p", { class: "legend" }, ownLegend, el("span", {}, words.fewer, el("i", { class: "swatch heat" }), words.more)));

  function turnTo(number) {
    if (!pages[number]) return;
    page = picker.selectedIndex = number;
    earlier.ariaDisabled = page === 0;
    later.ariaDisabled = page === pages.length - 1;
    const days = pages[page];
    const rows = [...new Set(days.flatMap((day) => [...day.slots.keys()]))].sort((a, b) => a - b);
    cells = [];
    stroke = null;
    table.replaceChildren(
      el("thead", {}, el("tr", {}, el("td"), days.map(({ time }) =>
        el("th", { scope: "col" }, el("span", {}, words.weekday(time)), " ", words.shortDate(time))))),
      el("tbody", {}, rows.map((row, y) => {
        const { time, minute, repeated } = days.find((day) => day.slots.has(row)).slots.get(row);
        const afterGap = y > 0 && row - rows[y - 1] > poll.schedule.slot_minutes + 60;
        return el("tr", { class: [minute % 60 === 0 && "hour", afterGap && "after-gap"].filter(Boolean).join(" ") },
          el("th", { scope: "row" }, words.clock(time), repeated && el("small", {}, ` ${words.offset(time)}`)),
          days.map((day, x) => (day.slots.has(row) ? addCell(day.slots.get(row), x, y) : el("td", { class: "none" }))));
      })));
    current = cells[0];
    current.node.tabIndex = 0;
    paint();
  }

  function addCell({ start, time }, x, y) {
    const name = `${words.day(time)} ${words.clock(time)}${crossesChange ? ` ${words.offset(time)}` : ""}`;
    const cell = { start, name, x, y, node: el("td", { role: "gridcell", tabindex: -1, "data-start": start }) };
    cells.push(cell);
    return cell.node;
  }

  function paint() {
    for (const cell of cells) {
      const [people, chosen] = [state.available.get(cell.start) ?? 0, state.chosen.has(cell.start)];
      const look = `${people} ${state.most} ${chosen}`;
      if (look === cell.look) continue;
      cell.look = look;
      cell.node.textContent = people ? words.number(people) : "";
      cell.node.title = cell.node.ariaLabel = `${cell.name}, ${words.available(people)}`;
      cell.node.ariaSelected = chosen;
      cell.node.style.setProperty("--heat", people && 0.15 + (0.85 * people) / state.most);
    }
  }

  const cellOf = (target) => cells.find((cell) => cell.node === target);

  function focus(cell, options) {
    current.node.tabIndex = -1;
    current = cell;
    cell.node.tabIndex = 0;
    cell.node.focus(options);
  }

  const begin = (from, adds = !state.chosen.has(from.start)) => ({ from, adds, before: state.chosen });

  function stretch(to) {
    if (!stroke || !state.editable) return;
    const { from, adds, before } = stroke;
    const between = (value, a, b) => Math.min(a, b) <= value && value <= Math.max(a, b);
    const chosen = new Set(before);
    for (const { start, x, y } of cells) {
      if (between(x, from.x, to.x) && between(y, from.y, to.y)) chosen[adds ? "add" : "delete"](start);
    }
    onPick(chosen);
  }

  /** The pointer that is down on the grid. It is `live` once it is known not to be scrolling. */
  let drag;

  function follow() {
    const cell = cellOf(document.elementFromPoint(drag.x, drag.y));
    if (cell && cell !== drag.cell) stretch((drag.cell = cell));
  }

  function goLive() {
    if (!drag || drag.live) return;
    drag.live = true;
    stretch(drag.cell);
    const mine = drag;
    requestAnimationFrame(function scrollAtEdge() {
      if (drag !== mine) return;
      const beyond = Math.min(drag.y - SCROLL_EDGE, 0) + Math.max(drag.y - innerHeight + SCROLL_EDGE, 0);
      if (beyond && drag.moved) {
        scrollBy(0, beyond / 3);
        follow();
      }
      requestAnimationFrame(scrollAtEdge);
    });
  }

  function endDrag(event) {
    if (event.pointerId !== drag?.id) return;
    clearTimeout(drag.hold);
    if (event.type === "pointerup") stretch(drag.cell);
    else if (drag.live && stroke) onPick(stroke.before);
    drag = stroke = null;
  }

  table.addEventListener("pointerdown", (event) => {
    const cell = cellOf(event.target);
    if (!cell || !state.editable || event.button !== 0 || drag) return;
    stroke = begin(cell);
    drag = { id: event.pointerId, cell, x: event.clientX, y: event.clientY };
    table.setPointerCapture(event.pointerId);
    focus(cell, { preventScroll: true });
    if (event.pointerType === "mouse") goLive();
    else drag.hold = setTimeout(goLive, HOLD);
  });
  table.addEventListener("pointermove", (event) => {
    if (event.pointerId !== drag?.id) return;
    const [across, down] = [Math.abs(event.clientX - drag.x), Math.abs(event.clientY - drag.y)];
    // The page does not scroll sideways, so a finger that goes that way is picking.
    if (across > 12 && across > 2 * down) goLive();
    if (!drag.live) return;
    Object.assign(drag, { x: event.clientX, y: event.clientY, moved: true });
    follow();
  });
  table.addEventListener("pointerup", endDrag);
  table.addEventListener("pointercancel", endDrag);
  table.addEventListener("touchmove", (event) => drag?.live && event.cancelable && event.preventDefault(), { passive: false });
  table.addEventListener("contextmenu", (event) => drag && event.preventDefault());
  // A screen reader clicks with no pointer.
  table.addEventListener("click", (event) => !event.pointerType && !event.detail && cellOf(event.target) && toggle(cellOf(event.target)));

  function toggle(cell) {
    stroke = begin(cell);
    stretch(cell);
    stroke = null;
  }

  const nearestIn = (x, y) => cells.filter((cell) => cell.x === x).sort((a, b) => Math.abs(a.y - y) - Math.abs(b.y - y))[0];

  /** The cell that a key leads to, which may be on another page. */
  function destination(key, extending) {
    const { x, y } = current;
    const column = cells.filter((cell) => cell.x === x);
    const turn = (step) => {
      if (extending || !pages[page + step]) return current;
      turnTo(page + step);
      return nearestIn(step > 0 ? 0 : DAYS_PER_PAGE - 1, y);
    };
    return {
      ArrowUp: () => column.findLast((cell) => cell.y < y) ?? current,
      ArrowDown: () => column.find((cell) => cell.y > y) ?? current,
      ArrowLeft: () => nearestIn(x - 1, y) ?? turn(-1),
      ArrowRight: () => nearestIn(x + 1, y) ?? turn(1),
      Home: () => column[0],
      End: () => column.at(-1),
      PageUp: () => turn(-1),
      PageDown: () => turn(1),
    }[key]?.();
  }

  table.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || drag) return;
    current = cellOf(event.target) ?? current;
    if (event.key === " " || event.key === "Enter") {
      event.preventDefault();
      return toggle(current);
    }
    const to = destination(event.key, event.shiftKey);
    if (!to) return;
    event.preventDefault();
    stroke = event.shiftKey ? (stroke ?? begin(current, true)) : null;
    stretch(to);
    focus(to);
  });
  table.addEventListener("focusout", (event) => {
    if (!drag && !table.contains(event.relatedTarget)) stroke = null;
  });

  function show(poll, { chosen, editable }) {
    if (poll.slots !== state.slots) {
      const available = new Map(poll.slots.map((slot) => [slot.start, slot.available]));
      state = { slots: poll.slots, available, most: Math.max(...available.values()) };
    }
    Object.assign(state, { chosen, editable });
    say(heading, editable ? words.pickTimes : words.everyonesTimes);
    say(picked, words.slots(chosen.size));
    hints.hidden = !editable;
    ownLegend.hidden = !editable && !chosen.size;
    table.ariaReadOnly = !editable;
    paint();
  }

  turnTo(0);
  return { node, show };
}
