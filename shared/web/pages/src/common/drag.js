// @ts-check
// Tells a tap or a drag that picks from a finger that scrolls, pans or pinches.

/** @typedef {{x: number, y: number}} Point */

/** How long a finger rests before it is picking, in milliseconds. One that moves sooner is swiping. */
const HOLD = 250;
/** How far a resting finger may wander, in pixels. */
const SLOP = 10;
/** Where no bar covers the edge of the screen, a drag this near to it scrolls the page, in pixels. */
const EDGE = 16;
const FASTEST_SCROLL = 16;
/** The page is gliding if it has scrolled in this many frames within this many milliseconds. */
const GLIDE = { frames: 3, within: 300 };

/**
 * Follows pointers on `area`. A press that `begin` accepts leads to any number of calls of `reach`, and then one of
 * `end`, which is told whether to keep what was reached.
 * @param {HTMLElement} area
 * @param {object} picker
 * @param {(target: EventTarget | null) => boolean} picker.begin
 * @param {(point: Point) => void} picker.reach
 * @param {(keep: boolean) => void} picker.end
 * @param {() => {top: number, bottom: number}} picker.view The part of the screen that no sticky bar covers.
 */
export function followDrags(area, { begin, reach, end, view }) {
  /** @type {{id: number, from: Point, at: Point, picking: boolean, hold: number} | null} */
  let drag = null;
  /** @type {number[]} */
  let scrolledAt = [];
  const isGliding = (/** @type {number} */ now) =>
    scrolledAt.length === GLIDE.frames && now - scrolledAt[0] < GLIDE.within;

  /** @param {boolean} keep */
  function finish(keep) {
    if (!drag) return;
    clearTimeout(drag.hold);
    if (keep) reach(drag.at);
    drag = null;
    end(keep);
  }

  function startPicking() {
    const mine = drag;
    if (!mine || mine.picking) return;
    mine.picking = true;
    reach(mine.at);
    // The page can move under a pointer that rests, so every frame looks at what is under it.
    requestAnimationFrame(function onFrame() {
      if (drag !== mine) return;
      if (Math.abs(mine.at.y - mine.from.y) > SLOP) scrollAtEdge(mine.at.y);
      reach(mine.at);
      requestAnimationFrame(onFrame);
    });
  }

  /**
   * Only a pointer that has left the view scrolls it, so a drag can end on the last row that is showing.
   * @param {number} y
   */
  function scrollAtEdge(y) {
    const [{ top, bottom }, box] = [view(), area.getBoundingClientRect()];
    const [above, below] = [Math.max(top, EDGE) - y, y - Math.min(bottom, innerHeight - EDGE)];
    if (below > 0 && box.bottom > bottom) scrollBy(0, Math.min(1 + below / 3, FASTEST_SCROLL));
    if (above > 0 && box.top < 0) scrollBy(0, -Math.min(1 + above / 3, FASTEST_SCROLL));
  }

  area.addEventListener("pointerdown", (event) => {
    const isMouse = event.pointerType === "mouse";
    // A finger that lands on a gliding page only means to stop it.
    if (drag || !event.isPrimary || event.button !== 0 || (!isMouse && isGliding(event.timeStamp))) return;
    if (!begin(event.target)) return;
    const at = { x: event.clientX, y: event.clientY };
    drag = { id: event.pointerId, from: at, at, picking: false, hold: setTimeout(startPicking, HOLD) };
    area.setPointerCapture(event.pointerId);
    if (isMouse) startPicking();
  });
  area.addEventListener("pointermove", (event) => {
    if (event.pointerId !== drag?.id) return;
    const at = { x: event.clientX, y: event.clientY };
    if (drag.picking) reach((drag.at = at));
    else if (Math.hypot(at.x - drag.from.x, at.y - drag.from.y) > SLOP) finish(false);
  });
  area.addEventListener("pointerup", (event) => event.pointerId === drag?.id && finish(true));
  area.addEventListener("pointercancel", (event) => event.pointerId === drag?.id && finish(false));
  area.addEventListener("touchmove", (event) => {
    if (drag?.picking && event.cancelable) event.preventDefault();
  }, { passive: false });
  area.addEventListener("contextmenu", (event) => drag && event.preventDefault());

  // A second finger, wherever it lands, makes a pinch.
  addEventListener("pointerdown", (event) => !event.isPrimary && finish(false));
  const noteScroll = (/** @type {Event} */ event) => {
    if (!drag?.picking) scrolledAt = [...scrolledAt, event.timeStamp].slice(-GLIDE.frames);
  };
  addEventListener("scroll", noteScroll);
  visualViewport?.addEventListener("scroll", noteScroll);
}
