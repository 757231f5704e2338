// What the console's views share.

import { Refusal, Unknown, watch } from "../api.js";
import { el, say } from "../dom.js";
import { english } from "../words.js";

export const words = english();

export const ID_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}";
export const ID_RULE = "1 to 64 of A-Z a-z 0-9 _ . - starting with a letter or digit";

/** A link to a view of the console. */
export const linkTo = (params) => `#${new URLSearchParams(Object.entries(params).filter(([, value]) => value))}`;

/** A failed call as a sentence. Any other error is a bug, and is thrown on. */
export function explain(error) {
  if (!(error instanceof Refusal || error instanceof Unknown)) throw error;
  // A detail may begin with the name of a field, whose case must stay.
  return `${error.message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))}.`;
}

export function title(text) {
  document.title = `${text} · Headcount`;
  return el("h1", { tabindex: -1, dir: "auto" }, text);
}

export const field = (label, control, help) =>
  el("label", { class: "field" }, label, control, help && el("span", { class: "quiet small" }, help));

export const loading = () => el("div", { class: "empty", role: "status" }, el("span", { class: "spinner" }), el("p", {}, words.loading));

export const empty = (heading, text, ...more) => el("div", { class: "empty" }, el("h3", {}, heading), el("p", {}, text), more);

/** A place for a message, which a screen reader announces. */
export function messageBox() {
  const note = el("p", { class: "note", hidden: true });
  return { node: el("div", { class: "notes", role: "status" }, note), say: (text, tone = "bad") => say(note, text, tone) };
}

/** A listener that runs one request at a time, and puts its failure into a message box. */
export function action(message, run) {
  let running = false;
  return async (event) => {
    event.preventDefault();
    if (running) return;
    const button = event.submitter ?? event.currentTarget;
    running = button.ariaDisabled = true;
    message.say("");
    try {
      await run();
    } catch (error) {
      message.say(explain(error));
    } finally {
      running = button.ariaDisabled = false;
    }
  };
}

/**
 * Keeps `body` drawn from `read`. After a failure, what was last read stays on
 * screen under the message, unless the service refused it.
 */
export function livePanel({ read, draw, body, ...pace }) {
  const [message, waiting] = [messageBox(), loading()];
  body.hidden = true;
  let reads = 0;
  const watcher = watch(async () => {
    const mine = ++reads;
    const result = await read().then((value) => ({ value }), (error) => ({ error }));
    if (mine !== reads || pace.signal.aborted) return;
    waiting.remove();
    const refused = result.error instanceof Refusal;
    message.say(result.error && explain(result.error) + (refused ? "" : " Trying again…"));
    if (refused) body.hidden = true;
    if (result.error) return;
    body.hidden = false;
    draw(result.value);
    return result.value;
  }, pace);
  return { nodes: [message.node, waiting, body], again: watcher.again };
}

/** Text to take elsewhere, with a button that copies it. */
export function copyable(name, text) {
  const code = el("code", {}, text);
  const button = el("button", { type: "button", "aria-live": "polite", click: copy, blur: () => (label.data = "Copy") });
  const label = document.createTextNode("Copy");
  button.append(label, el("span", { class: "unseen" }, ` ${name}`));
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      label.data = "Copied";
    } catch {
      // Plain HTTP has no clipboard, and a browser may deny it.
      getSelection().selectAllChildren(code);
      label.data = "Selected";
    }
  }
  return el("div", { class: "copyable" }, el("h3", {}, name), button, el("pre", {}, code));
}
