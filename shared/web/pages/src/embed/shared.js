// @ts-check
// The script runs once for each tag in a page. This is what those runs have in common.

/** @typedef {Record<string, unknown>} Figures A counter's or a group's reply. */
/** @typedef {Promise<Figures | void>} Answer Figures on their way. A request that failed gives none. */

/**
 * @typedef {object} Tag
 * @property {boolean} counts
 * @property {(key: string | undefined, sent: Map<string, Answer>) => Answer} visit
 * @property {() => Answer} refresh
 */

/**
 * @typedef {object} Shared
 * @property {Tag[]} tags
 * @property {string} address Where the browser was when the visits were sent.
 * @property {Map<string, Answer>} sent The visits, by URL without options, so that a second tag repeats none.
 * @property {WeakMap<Element, [key: string, placeholder: Node[]]>} filled The elements that show a figure.
 * @property {string} [choice] What the address last said about opting out.
 * @property {boolean} [off] Whether the browser has opted out, for one that blocks storage.
 */

// A symbol, since an element with the id "headcount" would also appear as window.headcount.
const globals = /** @type {Record<symbol, Shared>} */ (/** @type {unknown} */ (window));
export const shared = (globals[Symbol.for("headcount")] ??= {
  tags: [], address: "", sent: new Map(), filled: new WeakMap(),
});

/** @param {string} message */
export const warn = (message) => console.warn(`Headcount: ${message}`);
