// @ts-check
// Building pages out of nodes. A string only ever becomes text or an attribute.

/** @typedef {Node | string | false | null | undefined} Part */
/** @typedef {Part | Part[]} Child */
/** @typedef {{[Type in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[Type]) => unknown}} Listeners */
/** @typedef {string | number | boolean | null | undefined | ((event: never) => unknown)} Attribute */

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Makes an element. An attribute that is a function is a listener, and false or null is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Listeners & Record<string, Attribute>} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, /** @type {EventListener} */ (value));
    else if (name.startsWith("--")) node.style.setProperty(name, String(value));
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : String(value));
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

/**
 * Sets a node's text and hides it when there is none. Unchanged text is not announced again.
 * @param {HTMLElement} node
 * @param {string | false | null | undefined} text
 * @param {string} [tone]
 */
export function say(node, text, tone) {
  if (node.textContent !== (text || "")) node.textContent = text || "";
  node.hidden = !text;
  if (tone) node.dataset.tone = tone;
}

/** @type {WeakMap<HTMLElement, Node>} What each node was last filled with, before the reader opened any part of it. */
const fillings = new WeakMap();

/**
 * Replaces a node's children if they differ from its last ones, and keeps the focus on the link that had it.
 * @param {HTMLElement} node
 * @param {Child[]} children
 */
export function fill(node, ...children) {
  const next = el("div", {}, ...children);
  if (next.isEqualNode(fillings.get(node) ?? null)) return;
  fillings.set(node, next.cloneNode(true));
  const focused = [...node.querySelectorAll("a")].find((link) => link === document.activeElement);
  node.replaceChildren(...next.childNodes);
  if (focused) [...node.querySelectorAll("a")].find((link) => link.href === focused.href)?.focus();
}

/**
 * A bar that only repeats what the text beside it says.
 * @param {number} part
 * @param {number} whole
 */
export const bar = (part, whole) =>
  el("span", { class: "bar", "aria-hidden": "true", "--share": whole ? part / whole : 0 });

/**
 * Copies a node's text. Plain HTTP has no clipboard, and a browser may deny it, so then the text is selected instead.
 * @param {HTMLElement} node
 * @returns {Promise<boolean>} Whether it was copied.
 */
export async function copyText(node) {
  try {
    await navigator.clipboard.writeText(node.textContent ?? "");
    return true;
  } catch {
    getSelection()?.selectAllChildren(node);
    return false;
  }
}

/**
 * Hands the browser a file to save.
 * @param {Blob} content
 * @param {string} name
 */
export function saveFile(content, name) {
  const href = URL.createObjectURL(content);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** How far the second tap of a double tap may land from the first, in pixels. */
const FINGER = 40;
/** How soon after the first it comes, in milliseconds. */
const DOUBLE_TAP = 400;
let lastPressY = -Infinity;
addEventListener("pointerdown", (event) => (lastPressY = event.clientY), true);

/**
 * Moves a dialog whose buttons have opened under the finger, where a double tap would answer it unread.
 * @param {HTMLElement} dialog
 * @param {HTMLElement} buttons
 */
function moveFromUnderFinger(dialog, buttons) {
  const { top, bottom } = buttons.getBoundingClientRect();
  const [up, down] = [lastPressY - FINGER - bottom, lastPressY + FINGER - top];
  if (up < 0 && down > 0) dialog.style.translate = `0 ${dialog.getBoundingClientRect().top + up >= 0 ? up : down}px`;
}

/**
 * Keeps the second half of a double tap, or of a double click, from what lay under a dialog that the first has closed.
 * @param {MouseEvent} first
 */
function swallowSecondTap(first) {
  const done = new AbortController();
  /** @param {MouseEvent} event */
  const swallow = (event) => {
    const distance = Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY);
    const isLate = event.type === "pointerdown" && event.timeStamp - first.timeStamp > DOUBLE_TAP;
    if (isLate || distance > FINGER) return done.abort();
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "click") done.abort();
  };
  for (const type of /** @type {const} */ (["pointerdown", "mousedown", "click"])) {
    addEventListener(type, swallow, { capture: true, signal: done.signal });
  }
}

/**
 * Asks before a step that cannot be undone, and resolves to the answer.
 * @param {{title: string, text: string, yes: string, no: string}} question
 * @returns {Promise<boolean>}
 */
export function ask({ title, text, yes, no }) {
  return new Promise((resolve) => {
    const buttons = el("div", { class: "actions", click: (event) => event.detail && swallowSecondTap(event) },
      el("button", { type: "button", autofocus: true, click: () => answer(false) }, no),
      el("button", { type: "button", class: "danger solid", click: () => answer(true) }, yes));
    const dialog = el("dialog", { "aria-labelledby": "ask-title", "aria-describedby": "ask-text" },
      el("h2", { id: "ask-title" }, title),
      el("p", { id: "ask-text" }, text),
      buttons);
    /** @param {boolean} agreed */
    const answer = (agreed) => {
      dialog.close();
      dialog.remove();
      resolve(agreed);
    };
    dialog.addEventListener("close", () => answer(false));
    document.body.append(dialog);
    dialog.showModal();
    moveFromUnderFinger(dialog, buttons);
  });
}
