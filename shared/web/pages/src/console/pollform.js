// @ts-check
// The forms that create and edit a poll. Their rules are in definition.js.

import { serverNow } from "../common/api.js";
import { el } from "../common/dom.js";
import { controls, may } from "./access.js";
import { addDays, browserZone, dateAt } from "./calendar.js";
import {
  MAX_OPTIONS, checkEdit, checkNew, definitionOf, error, idleFields, patchOf, pollID, usualWhenFull, valuesOf,
} from "./definition.js";
import { checkedForm, draftOf, field, findingSlot, input, row, writeValues } from "./forms.js";
import { LABELS } from "./refusals.js";
import { loadedPanel, unless } from "./requests.js";
import { words } from "./text.js";
import { button, empty, hint, linkTo, pollPath, title } from "./widgets.js";

/** @import { Poll, Values, View } from "./types.js" */

/** @type {[keyof typeof words.kind, string][]} */
const KINDS = [
  ["vote", "Choose among options"],
  ["signup", "First come, first seated"],
  ["appointment", "Find a time to meet"],
];

/** @type {(name: keyof LABELS, attributes?: Parameters<typeof input>[1], help?: string) => HTMLElement} */
const entry = (name, attributes, help) => field(LABELS[name], input(name, attributes), help);
/** @type {typeof entry} */
const whole = (name, attributes, help) =>
  entry(name, { type: "number", min: 1, inputmode: "numeric", ...attributes }, help);
/** @type {(name: keyof LABELS, help: string) => HTMLElement} */
const tick = (name, help) => entry(name, { type: "checkbox" }, help);

const description = () =>
  field(LABELS.description, el("textarea", { name: "description", rows: 2, placeholder: "Optional" }));

const times = () => row(
  entry("opens_at", { type: "datetime-local" }, "At once, if left empty."),
  entry("closes_at", { type: "datetime-local" }, `Optional. Both are in ${browserZone()}.`));

/** @type {(heading: string, content: Node | Node[]) => Node[]} */
const page = (heading, content) =>
  [el("div", { class: "narrow stack" }, title(heading), el("div", { class: "card" }, content))];

const notAllowed = () => empty("This key cannot change polls", "That needs a key with the scope polls:manage.");

/** @type {(href: string, draft: ReturnType<typeof draftOf>) => HTMLElement} */
const cancel = (href, draft) => el("a", { class: "button", href, click: draft.discard }, "Cancel");

/** @param {View} view */
export function createView(view) {
  if (!may(view.status.key, "managePoll")) return page("New poll", notAllowed());
  const [draft, zone, polls] = [draftOf("new-poll"), browserZone(), view.status.key?.polls];
  const id = input("id", { autocapitalize: "none", spellcheck: "false" });
  // These two are part of the draft. After a reload, a made-up id is the same one, and is still known to be ours.
  const [suffix, claimed] = [input("suffix", { type: "hidden" }), input("claimed", { type: "hidden" })];
  const whenFull = el("select", { name: "when_full" },
    el("option", { value: "close" }, "End the poll"),
    el("option", { value: "stay_open" }, "Let voters change or withdraw"));
  const kinds = KINDS.map(([value, help]) => el("label", { class: "option" },
    el("input", {
      name: "kind", type: "radio", value, checked: value === "vote",
      input: () => (whenFull.value = usualWhenFull(value)),
    }),
    el("span", {}, el("strong", {}, words.kind[value]), " ", el("span", { class: "quiet small" }, help))));
  const more = rareFields(id);
  const fields = el("div", { class: "stack" },
    el("fieldset", { class: "kinds" }, el("legend", { class: "unseen" }, "Kind"), kinds),
    entry("title"), description(),
    row(
      whole("capacity", { value: 100 }, "How many people can take part."),
      whole("waitlist", { min: 0, placeholder: "None" }, "How many more may wait for a seat.")),
    optionFields(draft.read(), () => form.update()), scheduleFields(zone),
    el("fieldset", { class: "stack" }, el("legend", {}, "Rules"),
      times(), field(LABELS.when_full, whenFull),
      tick("guests", "One link for everyone, with public results. A guest is a browser, so one person can be several."),
      tick("public", "Only voters with a personal link take part."),
      tick("show_names", "Voters give a name, which everyone who may see the poll sees.")),
    more, suffix, claimed);

  const form = checkedForm(view, {
    id: "create", draft, fields: [fields],
    buttons: [el("button", { class: "primary" }, "Create poll"), cancel(linkTo({ view: "polls" }), draft)],
    check: (values) => checkNew(values, { now: serverNow(), zone, polls }),
    adapt(values) {
      const idle = idleFields(values);
      for (const part of fields.querySelectorAll("[data-field]")) {
        part.toggleAttribute("hidden", idle.has(part.getAttribute("data-field") ?? ""));
      }
      id.placeholder = pollID({ ...values, id: "" }, polls);
    },
    async send(values, { attempt }) {
      const chosen = pollID(values, polls);
      const created = await attempt("The poll may have been created", async (signal) => {
        // A create is answered alike whether an old poll or our own lost try has these settings, so look first.
        const look = () => view.api("GET", pollPath(chosen), { signal }).catch(unless("poll_not_found"));
        if (claimed.value !== chosen && (await look())) return false;
        claimed.value = chosen;
        form.update();
        await view.api("PUT", pollPath(chosen), { body: definitionOf(values, zone), signal });
        return true;
      }).catch(unless("poll_exists"));
      if (created === null) return error("id", "That id is taken, perhaps by your earlier try. See the list of polls.");
      if (!created) return error("id", "That id is taken.");
      draft.discard();
      location.hash = linkTo({ view: "poll", id: chosen });
      return undefined;
    },
  });
  suffix.value ||= crypto.getRandomValues(new Uint32Array(1))[0].toString(36).slice(-4);
  form.update();
  more.open = [...more.querySelectorAll("input")].some(({ name }) => name in draft.read());
  return page("New poll", form.node);
}

/** @param {HTMLInputElement} id */
const rareFields = (id) => el("details", {}, el("summary", {}, "More settings"), el("div", { class: "stack" },
  row(
    field(LABELS.id, id, "Optional. It is part of every link."),
    whole("guests_per_address", { placeholder: "50" }, "An office or a campus shares one address.")),
  tick("codes", "Upload the codes once the poll is made. Ballots are then final."),
  tick("final", "A seated voter can neither change nor withdraw."),
  tick("record_refusals", "Tells a refused voter from one who never came. It costs a write for each."),
  tick("notify", "Your backend hears of each ballot that is seated, waits, changes or leaves.")));

/**
 * @param {Values} draft
 * @param {() => void} onRemove
 */
function optionFields(draft, onRemove) {
  const list = el("div", { class: "option-rows", keypress });
  const add = button("Add an option", () => addRow().focus());

  function renumber() {
    [...list.children].forEach((node, i) => {
      const [label, seats, remove] = /** @type {HTMLInputElement[]} */ ([...node.children]);
      Object.assign(label, { name: `label-${i}`, placeholder: `Option ${i + 1}`, ariaLabel: `Option ${i + 1}` });
      Object.assign(seats, { name: `limit-${i}`, ariaLabel: `Seats in option ${i + 1}` });
      Object.assign(remove, { ariaLabel: `Remove option ${i + 1}`, disabled: list.children.length === 1 });
    });
    add.disabled = list.children.length === MAX_OPTIONS;
  }

  function addRow() {
    const label = input("", { enterkeyhint: "next" });
    const remove = button("×", () => {
      label.parentElement?.remove();
      renumber();
      onRemove();
      add.focus();
    });
    const seats = input("", { type: "number", min: 1, placeholder: "No limit" });
    list.append(el("div", { class: "field" }, label, seats, remove, findingSlot()));
    renumber();
    return label;
  }

  /**
   * Enter leads to the next option, where it would otherwise publish the poll. It is the keypress that submits a form,
   * and an Enter that only ends a Korean syllable has none.
   * @param {KeyboardEvent} event
   */
  function keypress(event) {
    if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    const next = event.target.parentElement?.nextElementSibling?.querySelector("input");
    (next ?? (add.disabled ? event.target : addRow())).focus();
  }

  const drafted = Object.keys(draft).map((name) => Number(/^(?:label|limit)-(\d+)$/.exec(name)?.[1] ?? 0));
  const lastRow = Math.max(1, ...drafted);
  for (let i = 0; i <= lastRow; i++) addRow();
  return el("fieldset", { class: "stack", "data-field": "options" }, el("legend", {}, "Options, and the seats in each"),
    list, el("div", { class: "actions" }, add), row(whole("max_choices", { value: 1 })));
}

/** @param {string} zone */
function scheduleFields(zone) {
  const today = dateAt(serverNow(), zone);
  return el("fieldset", { class: "stack", "data-field": "schedule" }, el("legend", {}, "Times to choose from"),
    row(
      entry("from", { type: "date", value: addDays(today, 1) }),
      entry("to", { type: "date", value: addDays(today, 7) })),
    row(
      entry("day_start", { type: "time", value: "09:00" }),
      entry("day_end", { type: "time", value: "18:00" }, "An earlier time is on the next day.")),
    row(whole("slot_minutes", { value: 30 }), whole("duration_minutes", { value: 60 })),
    entry("time_zone", { list: "zones", value: zone }, "Each voter sees the slots in their own zone."),
    el("datalist", { id: "zones" }, Intl.supportedValuesOf("timeZone").map((value) => el("option", { value }))));
}

/** @param {View} view */
export function editView(view) {
  if (!may(view.status.key, "managePoll")) return page("Edit poll", notAllowed());
  const body = el("div");
  const panel = loadedPanel(view, {
    body,
    read: () => view.api("GET", pollPath(view.params.get("id") ?? "")),
    draw: (/** @type {Poll} */ poll) => body.append(editForm(view, poll)),
  });
  return page("Edit poll", panel.nodes);
}

/** @type {(view: View, poll: Poll) => HTMLElement} */
function editForm(view, poll) {
  const [draft, zone] = [draftOf(`${poll.id}-${poll.created_at}`), browserZone()];
  const back = linkTo({ view: "poll", id: poll.id });
  const { changeTerms } = controls(poll, view.status.key);
  const fields = el("div", { class: "stack" }, entry("title"), description(),
    el("fieldset", { class: "stack", disabled: !changeTerms },
      row(whole("capacity", {}, `${words.number(poll.taken)} taken so far.`)), times()),
    hint(changeTerms ? "The other settings are fixed." : "The poll has ended, so its seats and times are fixed."));
  writeValues(fields, valuesOf(poll, zone));
  return checkedForm(view, {
    id: "edit", draft, fields: [fields],
    buttons: [el("button", { class: "primary" }, "Save changes"), cancel(back, draft)],
    check: (values) => checkEdit(values, poll, { now: serverNow(), zone }),
    async send(values, { write }) {
      await write("The changes may have been saved", "PATCH", pollPath(poll.id), patchOf(values, poll, zone));
      draft.discard();
      location.hash = back;
    },
  }).node;
}
