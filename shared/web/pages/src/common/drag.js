// @ts-check
// Tells a tap or a drag that picks from a finger that scrolls, pans or pinches.

/** @typedef {{x: number, y: number}} Point */

/** How long a finger rests before it is picking, in milliseconds. One that moves sooner is scrolling. */
const HOLD = 250;
/** How far a resting finger may wander, in pixels. */
const SLOP = 10;
/** How near the edge of the screen a drag makes the page scroll, in pixels. */
const EDGE = 32;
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
  const isZoomed = () => (visualViewport?.scale ?? 1) > 1.01;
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

  /** @param {number} y */
  function scrollAtEdge(y) {
    const [{ top, bottom }, box] = [view(), area.getBoundingClientRect()];
    if (y > bottom - EDGE && box.bottom > bottom) scrollBy(0, Math.min(y - bottom + EDGE, 2 * EDGE) / 4);
    if (y < top + EDGE && box.top < 0) scrollBy(0, Math.max(y - top - EDGE, -2 * EDGE) / 4);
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
    const [across, down] = [Math.abs(event.clientX - drag.from.x), Math.abs(event.clientY - drag.from.y)];
    if (!drag.picking && Math.hypot(across, down) <= SLOP) return;
    // Unless it is zoomed, the page does not scroll sideways, so a finger that goes that way is picking.
    if (!drag.picking && (across < 2 * down || isZoomed())) return finish(false);
    startPicking();
    reach((drag.at = { x: event.clientX, y: event.clientY }));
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
  visualViewport?.addEventListener("resize", () => area.classList.toggle("zoomed", isZoomed()));
}
