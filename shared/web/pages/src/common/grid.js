// @ts-check
// An appointment's grid: the sheet of slots, over which a voter picks their own times or looks at who can come.

/** @import { Poll } from "./types.js" */
/** @import { Words } from "./english.js" */
/** @import { Cell } from "./sheet.js" */
import { serverNow } from "./api.js";
import { el, say } from "./dom.js";
import { followDrags } from "./drag.js";
import { slotSheet } from "./sheet.js";

/** More names than this fit in no caption. */
const CAPTION_NAMES = 60;

/** @type {(value: number, a: number, b: number) => boolean} */
const between = (value, a, b) => Math.min(a, b) <= value && value <= Math.max(a, b);

/**
 * The index of the first box that ends beyond a coordinate, or else of the last.
 * @type {(boxes: DOMRect[], side: "right" | "bottom", coordinate: number) => number}
 */
function indexAt(boxes, side, coordinate) {
  const index = boxes.findIndex((box) => box[side] > coordinate);
  return index < 0 ? boxes.length - 1 : index;
}

/** @param {Iterable<Element>} nodes */
const boxesOf = (nodes) => [...nodes].map((node) => node.getBoundingClientRect());

/**
 * @param {Poll} poll
 * @param {Words} words
 * @param {(starts: Set<string>) => void} [onPick] Without it, the grid only shows.
 * @param {object} [around]
 * @param {HTMLElement} [around.footer] A bar that may stick to the bottom of the screen, over the grid.
 * @param {HTMLElement} [around.caption] Where to say who can come at the slot that is pointed at.
 */
export function slotGrid(poll, words, onPick, { footer, caption } = {}) {
  let shown = { poll, chosen: /** @type {Set<string>} */ (new Set()), editable: false };
  /** Whether the voter has switched from picking to looking, in which no press changes their answer. */
  let looking = false;
  /** @type {Cell} The cell that Tab reaches. */
  let current;
  /** @type {Cell | undefined} The cell that the caption is about. */
  let pointed;
  /** @type {{from: Cell, adds: boolean, before: Set<string>, after?: Set<string>} | null} A block being picked. */
  let stroke = null;
  /** Where the pointer that is down has last been, as "column,row". It is null while none is down. */
  let dragged = /** @type {string | null} */ (null);
  const isPicking = () => shown.editable && !looking;

  const sheet = slotSheet(poll, words, () => {
    [current, stroke, pointed] = [sheet.cells()[0], null, undefined];
    current.node.tabIndex = 0;
    paint();
  });
  const { table } = sheet;
  const heading = el("h2", { id: "grid-title" });
  const [limit, picked] = [el("strong"), el("span")];
  const hints = el("span", {}, limit, " ",
    el("span", { class: "for-mouse" }, words.mouseHint), el("span", { class: "for-touch" }, words.touchHint));
  const modeButtons = [words.pickMode, words.lookMode].map((label, i) =>
    el("button", { type: "button", click: () => ((looking = i > 0), show(shown.poll, shown)) }, label));
  const modes = el("div", { class: "modes" }, modeButtons);
  const ownLegend = el("span", {}, el("i", { class: "swatch own" }), words.yours, " · ", picked);
  const pastLegend = el("span", {}, el("i", { class: "swatch past" }), words.past);
  const zone = words.zone(Intl.DateTimeFormat().resolvedOptions().timeZone);
  const node = el("div", { class: "stack" },
    el("div", {}, heading, el("p", { class: "quiet small" }, zone, " ", hints)),
    modes,
    sheet.pager,
    table,
    el("p", { class: "legend" }, ownLegend, pastLegend,
      el("span", {}, words.fewer, el("i", { class: "swatch heat" }), words.more)));

  function paint() {
    const chosen = stroke?.after ?? shown.chosen;
    sheet.paint(shown.poll, chosen, serverNow());
    say(picked, words.slots(chosen.size));
    pastLegend.hidden = !sheet.cells().some(({ past }) => past);
    pointAt(pointed);
  }

  /**
   * Names as many as the caption has room for, and counts the rest.
   * @param {Cell | undefined} cell
   */
  function pointAt(cell) {
    if (!caption) return;
    pointed?.node.classList.remove("pointed");
    pointed = cell ?? pointed;
    if (!pointed) return say(caption, isPicking() ? words.hoverHint : words.whoHint);
    pointed.node.classList.toggle("pointed", !isPicking());
    const { available = 0, names = [] } = shown.poll.slots?.find(({ start }) => start === pointed?.start) ?? {};
    for (let count = Math.min(names.length, CAPTION_NAMES); count >= 0; count--) {
      const who = count ? `: ${words.names(names.slice(0, count), available)}` : "";
      say(caption, `${pointed.name}, ${words.available(available)}${who}`);
      if (caption.scrollHeight <= caption.clientHeight + 1) break;
    }
  }

  /** @param {EventTarget | null} target */
  const cellOf = (target) => sheet.cells().find((cell) => cell.node === target);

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
   * Paints the block from the stroke's first cell to a column and a row. A past slot can lose its mark, but gets none.
   * @param {{x: number, y: number}} to
   */
  function stretch(to) {
    if (!stroke || !isPicking()) return;
    const { from, adds, before } = stroke;
    stroke.after = new Set(before);
    for (const { start, x, y, past } of sheet.cells()) {
      if (!between(x, from.x, to.x) || !between(y, from.y, to.y)) continue;
      if (!adds) stroke.after.delete(start);
      else if (!past) stroke.after.add(start);
    }
    paint();
  }

  /** @param {boolean} keep */
  function endStroke(keep) {
    const after = stroke?.after;
    [stroke, dragged] = [null, null];
    if (keep && after) onPick?.(after);
    paint();
  }

  /** @param {Cell} cell */
  function toggle(cell) {
    stroke = strokeFrom(cell);
    stretch(cell);
    endStroke(true);
  }

  /** The part of the screen that neither the dates nor the footer cover. */
  const view = () => ({
    top: Math.max(sheet.head.rows[0].cells[0].getBoundingClientRect().bottom, 0),
    bottom: Math.min(innerHeight, footer?.getBoundingClientRect().top || Infinity),
  });

  /**
   * The row at a height. A pointer that is over a bar gets the nearest row in view, and never one that the bar hides.
   * @param {number} y
   */
  function rowAt(y) {
    const [{ top, bottom }, rows] = [view(), boxesOf(sheet.body.rows)];
    const half = rows[0].height / 2;
    return indexAt(rows, "bottom", y >= bottom ? bottom - half : y <= top ? top + half : y);
  }

  if (onPick) {
    followDrags(table, {
      begin(target) {
        const cell = cellOf(target);
        if (!cell || !isPicking()) return false;
        focus(cell, { preventScroll: true });
        [stroke, dragged] = [strokeFrom(cell), ""];
        return true;
      },
      reach(point) {
        const to = { x: indexAt(boxesOf(sheet.head.querySelectorAll("th")), "right", point.x), y: rowAt(point.y) };
        if (dragged !== `${to.x},${to.y}`) stretch(to);
        dragged = `${to.x},${to.y}`;
      },
      end: endStroke,
      view,
    });
  }

  /** @type {(x: number, y: number) => Cell | undefined} */
  const nearestIn = (x, y) =>
    sheet.cells().filter((cell) => cell.x === x).sort((a, b) => Math.abs(a.y - y) - Math.abs(b.y - y))[0];

  /**
   * The cell that a key leads to, which may be on another page.
   * @param {KeyboardEvent} event
   */
  function destination({ key, shiftKey }) {
    const { x, y } = current;
    const column = sheet.cells().filter((cell) => cell.x === x);
    const turn = (/** @type {number} */ step) => {
      if (shiftKey || !sheet.turn(step)) return current;
      return nearestIn(step > 0 ? 0 : Math.max(...sheet.cells().map((cell) => cell.x)), y);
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
  table.addEventListener("click", (event) => {
    const cell = cellOf(event.target);
    pointAt(cell);
    // A screen reader clicks with no pointer.
    if (cell && !event.pointerType && !event.detail) toggle(cell);
  });
  table.addEventListener("pointerover", (event) => event.pointerType === "mouse" && pointAt(cellOf(event.target)));
  table.addEventListener("focusin", (event) => pointAt(cellOf(event.target)));
  table.addEventListener("focusout", (event) => {
    if (dragged === null && !cellOf(event.relatedTarget)) stroke = null;
  });

  /** The slot whose page to open: the chosen time, or else the first that is not past. @param {Poll} poll */
  const firstOfInterest = ({ chosen, slots }) => slots?.find(({ start }) =>
    chosen ? Date.parse(start) === Date.parse(chosen.start) : !sheet.isPast(start, serverNow()))?.start;

  /**
   * @param {Poll} poll
   * @param {{chosen: Set<string>, editable: boolean}} own
   */
  function show(poll, { chosen, editable }) {
    const justSettled = poll.chosen && poll.chosen.start !== shown.poll.chosen?.start;
    shown = { poll, chosen, editable };
    // A block picked by keyboard is over once the choices have changed in any other way.
    if (!isPicking() || (dragged === null && stroke?.after?.size !== chosen.size)) stroke = null;
    say(heading, editable ? words.pickTimes : words.everyonesTimes);
    say(limit, poll.max_choices ? words.pickUpTo(poll.max_choices) : "");
    // The hints keep their room while the voter looks, so that the switch stays under the finger.
    hints.hidden = !editable;
    hints.style.visibility = looking ? "hidden" : "";
    modes.hidden = !editable || !caption;
    modeButtons.forEach((button, i) => (button.ariaPressed = String(looking === i > 0)));
    caption?.classList.toggle("looking", !isPicking());
    ownLegend.hidden = !editable && !chosen.size;
    table.ariaReadOnly = String(!isPicking());
    sheet.layOut(justSettled ? firstOfInterest(poll) : undefined);
    paint();
  }

  sheet.layOut(firstOfInterest(poll));
  return { node, show };
}
