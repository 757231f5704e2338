// @ts-check
// The small parts that the console's views share.

import { copyText, el } from "../common/dom.js";

/** @import { Child } from "./types.js" */

/**
 * A query that leaves out what is empty.
 * @param {Record<string, string | number | null | undefined>} params
 */
export function query(params) {
  const given = Object.entries(params).filter(([, value]) => value);
  return String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
}

/**
 * A link to a view of the console.
 * @param {Parameters<typeof query>[0]} params
 */
export const linkTo = (params) => `#${query(params)}`;

export const pollPath = (/** @type {string} */ id) => `/v1/polls/${encodeURIComponent(id)}`;

/** @param {string} text */
export function title(text) {
  document.title = `${text} · Headcount`;
  return el("h1", { tabindex: -1, dir: "auto" }, text);
}

/** @type {(id: string, heading: string, ...children: Child[]) => HTMLElement} */
export const card = (id, heading, ...children) =>
  el("section", { id, class: "card stack" }, el("h2", {}, heading), ...children);

/** @type {(tone: "good" | "warn" | "bad", text: string) => HTMLElement} */
export const note = (tone, text) => el("p", { class: "note", "data-tone": tone }, text);

/** @type {(...children: Child[]) => HTMLElement} */
export const hint = (...children) => el("p", { class: "quiet small" }, ...children);

/** @type {(heading: string, text: string) => HTMLElement} */
export const empty = (heading, text) => el("div", { class: "empty" }, el("h3", {}, heading), el("p", {}, text));

/** @type {(label: string, click: (event: Event) => void, attributes?: Record<string, string>) => HTMLButtonElement} */
export const button = (label, click, attributes) => el("button", { type: "button", click, ...attributes }, label);

/**
 * A list whose rows each have a `rowButton`. The list listens for them, since its rows are replaced as they change.
 * @param {(run: () => Promise<unknown>) => (event: Event) => void} action
 * @param {(value: string, subject: string) => Promise<unknown>} onPress
 */
export function rowList(action, onPress) {
  /** @param {Event} event */
  function click(event) {
    const pressed = event.target;
    if (pressed instanceof HTMLButtonElement) action(() => onPress(pressed.value, pressed.name))(event);
  }
  return el("ol", { class: "rows", click });
}

/** @type {(verb: string, subject: string, value: string, look?: string) => HTMLElement} */
export const rowButton = (verb, subject, value, look = "") =>
  el("button", { type: "button", class: `slim ${look}`, name: subject, value, "aria-label": `${verb} ${subject}` },
    verb);

/**
 * A row of buttons of which one is pressed.
 * @param {string} label
 * @param {Record<string, string>} choices The name of each value.
 * @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
export function tabs(label, choices, chosen, onChoose) {
  const buttons = Object.entries(choices).map(([value, name]) => button(name, () => {
    for (const other of buttons) other.ariaPressed = String(other.value === value);
    onChoose(value);
  }, { value, "aria-pressed": String(value === chosen) }));
  return el("div", { class: "tabs", role: "group", "aria-label": label }, buttons);
}

/**
 * Text to take elsewhere, with a button that copies it.
 * @param {string} name
 * @param {string} text
 */
export function copyable(name, text) {
  const code = el("code", {}, text);
  const label = document.createTextNode("Copy");
  const copy = async () => (label.data = (await copyText(code)) ? "Copied" : "Selected");
  const copier = el("button", { type: "button", "aria-live": "polite", click: copy, blur: () => (label.data = "Copy") },
    label, el("span", { class: "unseen" }, ` ${name}`));
  return el("div", { class: "copyable" }, el("h3", {}, name), copier, el("pre", {}, code));
}
