// @ts-check
// Forms whose whole state is their values. What is wrong is derived from those, and shown at each field.

import { Refusal } from "../common/api.js";
import { ask, el, say } from "../common/dom.js";
import { atField } from "./refusals.js";
import { feedback } from "./requests.js";

/** @import { Child, Finding, Values, View } from "./types.js" */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

let lastID = 0;

/** @type {(name: string, attributes?: Record<string, string | number | boolean>) => HTMLInputElement} */
export const input = (name, attributes) => el("input", { name, autocomplete: "off", ...attributes });

/**
 * Ties a control to its label, its help and the place for its findings.
 * @param {string} label
 * @param {Control} control
 * @param {string} [help]
 */
export function field(label, control, help) {
  const id = (control.id ||= `field-${++lastID}`);
  const caption = el("label", { for: id }, label);
  const ticked = control.type === "checkbox";
  control.setAttribute("aria-describedby", `${id}-notes`);
  return el("div", { class: ticked ? "field tick" : "field", "data-field": control.name },
    ticked ? [control, caption] : [caption, control],
    el("div", { id: `${id}-notes` }, findingSlot(), help && el("p", { class: "quiet" }, help)));
}

export const findingSlot = () => el("p", { class: "finding", hidden: true });

/** @type {(...fields: Child[]) => HTMLElement} */
export const row = (...fields) => el("div", { class: "fields" }, ...fields);

const controlsOf = (/** @type {HTMLElement} */ form) => /** @type {Control[]} */ ([...form.querySelectorAll("[name]")]);

/** @type {(control: Control) => control is HTMLInputElement} */
const isTicked = (control) => control.type === "checkbox" || control.type === "radio";

/**
 * Unlike FormData, this reads a locked form too.
 * @param {HTMLElement} form
 */
function readValues(form) {
  /** @type {Values} */
  const values = {};
  for (const control of controlsOf(form)) {
    values[control.name] ||= isTicked(control) && !control.checked ? "" : control.value;
  }
  return values;
}

/** @type {(form: HTMLElement, values: Values) => void} */
export function writeValues(form, values) {
  for (const control of controlsOf(form).filter(({ name }) => name in values)) {
    const value = values[control.name];
    if (isTicked(control)) control.checked = control.value === value;
    else control.value = value;
  }
}

/**
 * What has been changed in a form. It is kept for the life of the tab, through a reload or a change of key.
 * @param {string} name
 */
export function draftOf(name) {
  const item = `headcount-draft-${name}`;
  return {
    read: () => /** @type {Values} */ (JSON.parse(sessionStorage.getItem(item) ?? "{}")),
    keep: (/** @type {Values} */ changes) => sessionStorage.setItem(item, JSON.stringify(changes)),
    discard: () => sessionStorage.removeItem(item),
  };
}

/** @type {(form: HTMLElement, findings: Finding[]) => void} */
function showFindings(form, findings) {
  const ranked = findings.toSorted((a, b) => Number(a.warning ?? false) - Number(b.warning ?? false));
  for (const holder of form.querySelectorAll(".field")) {
    const controls = controlsOf(/** @type {HTMLElement} */ (holder));
    const finding = ranked.find(({ field: name }) => controls.some((control) => control.name === name));
    const slot = /** @type {HTMLElement} */ (holder.querySelector(".finding"));
    say(slot, finding?.text, finding?.warning ? "warn" : "bad");
    for (const control of controls) {
      control.ariaInvalid = control.name === finding?.field && !finding.warning ? "true" : null;
    }
  }
}

/**
 * Makes a form that shows warnings as they arise, and errors once it has been sent. It is locked while it is being
 * sent, so what is stored is what it shows.
 * @param {View} view
 * @param {object} spec
 * @param {string} spec.id
 * @param {Child[]} spec.fields
 * @param {Child[]} spec.buttons
 * @param {(values: Values) => Finding[]} spec.check
 * @param {(values: Values, outcome: ReturnType<typeof feedback>) => Promise<Finding | void>} spec.send
 * @param {(values: Values) => void} [spec.adapt] Shows and hides fields to suit the values.
 * @param {ReturnType<typeof draftOf>} [spec.draft]
 */
export function checkedForm(view, { id, fields, buttons, check, send, adapt, draft }) {
  const outcome = feedback(view);
  const lock = el("fieldset", { class: "stack" }, ...fields);
  const form = el("form", { id, class: "stack", novalidate: true },
    lock, outcome.node, el("div", { class: "actions" }, ...buttons));
  form.addEventListener("input", update);
  form.addEventListener("change", update);
  form.addEventListener("submit", outcome.action(submit));
  const initial = readValues(form);
  let showErrors = false;

  /** A date that is half typed, or a number that is none, reads as empty. */
  const unreadable = () => controlsOf(form)
    .filter((control) => control.validity.badInput && !control.closest("[hidden]"))
    .map(({ name, type }) => ({ field: name, text: type === "number" ? "Enter a number." : "This is incomplete." }));

  function update() {
    const values = readValues(form);
    adapt?.(values);
    draft?.keep(Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== (initial[name] ?? ""))));
    /** @type {Finding[]} */
    const findings = [...unreadable(), ...check(values)];
    showFindings(form, findings.filter(({ warning }) => warning || showErrors));
    return { values, findings };
  }

  /** @param {Finding[]} errors */
  function goToFirst(errors) {
    const control = controlsOf(form).find(({ name }) => errors.some((error) => error.field === name));
    if (!control || control.closest("[hidden]")) {
      outcome.report(errors[0].text);
      return;
    }
    control.closest("details")?.setAttribute("open", "");
    control.focus({ preventScroll: true });
    control.scrollIntoView({ block: "center" });
  }

  async function submit() {
    showErrors = true;
    const { values, findings } = update();
    const errors = findings.filter(({ warning }) => !warning);
    if (errors.length) return goToFirst(errors);
    const text = findings.map((finding) => finding.text).join(" ");
    if (text && !(await ask({ title: "Is this as you meant it?", text, yes: "Go ahead", no: "Go back" }))) return;
    const refusal = await whileLocked(() => send(values, outcome));
    showErrors = Boolean(refusal);
    if (!refusal) return;
    showFindings(form, [refusal]);
    goToFirst([refusal]);
  }

  /** @param {() => Promise<Finding | void>} run */
  async function whileLocked(run) {
    const focused = document.activeElement;
    lock.disabled = true;
    try {
      return await run();
    } catch (failure) {
      if (failure instanceof Refusal) return atField(failure);
      throw failure;
    } finally {
      lock.disabled = false;
      const focusWasLost = document.activeElement === document.body;
      if (focusWasLost && focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    }
  }

  writeValues(form, draft?.read() ?? {});
  update();
  return {
    node: form,
    /** Call it after changing a value from a script, which fires no event. */
    update,
    clear() {
      writeValues(form, initial);
      showErrors = false;
      update();
    },
  };
}
