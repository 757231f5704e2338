// The console's form for a new poll.

import { insist, serverNow } from "../api.js";
import { el } from "../dom.js";
import { ID_PATTERN, ID_RULE, action, field, linkTo, messageBox, title, words } from "./widgets.js";

const DAY = 86_400_000;
const MAX_OPTIONS = 50;
const MAX_SEATS = 1_000_000;
const MAX_APPOINTMENT_SEATS = 1000;
const KINDS = { vote: "Choose among options", signup: "First come, first seated", appointment: "Find a time to meet" };

const input = (name, attributes) => el("input", { name, autocomplete: "off", ...attributes });
const whole = (name, attributes) => input(name, { type: "number", min: 1, inputmode: "numeric", ...attributes });
const row = (...fields) => el("div", { class: "fields" }, fields);

/** An id that nobody has to think of: the title's Latin words, and enough chance not to collide. */
function suggestID(text, suffix) {
  const slug = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g)?.join("-").slice(0, 32).replace(/-$/, "");
  return `${slug || "poll"}-${suffix}`;
}

export function createView({ api }) {
  const message = messageBox();
  const suffix = crypto.getRandomValues(new Uint16Array(1))[0].toString(36);
  const parts = { vote: optionFields(), appointment: scheduleFields() };
  const form = el("form", { id: "create", class: "card stack", input: adapt, submit: action(message, create) },
    el("fieldset", { class: "kinds" }, el("legend", { class: "unseen" }, "Kind"), Object.entries(KINDS).map(([value, help]) =>
      el("label", { class: "option" }, input("kind", { type: "radio", value, checked: value === "vote" }),
        el("span", {}, el("strong", {}, words.kind[value]), " ", el("span", { class: "quiet small" }, help))))),
    field("Title", input("title", { required: true, maxlength: 500 })),
    row(
      field("Seats", whole("capacity", { required: true, value: 100 }), "How many people can take part."),
      field("Id", input("id", { pattern: ID_PATTERN, title: ID_RULE, autocapitalize: "none" }), "Optional. It is part of every link.")),
    Object.values(parts),
    el("fieldset", { class: "stack" }, el("legend", {}, "Rules"),
      row(
        field("Opens", input("opens_at", { type: "datetime-local" }), "At once, if left empty."),
        field("Closes", input("closes_at", { type: "datetime-local" }), `Optional. Both are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`)),
      field("When the last seat is taken", el("select", { name: "when_full" },
        el("option", { value: "close" }, "End the poll"),
        el("option", { value: "stay_open" }, "Let voters change or withdraw"))),
      el("label", { class: "actions" }, input("public", { type: "checkbox" }), "Anyone may see the results")),
    message.node,
    el("div", { class: "actions" }, el("button", { class: "primary" }, "Create poll"), el("a", { class: "button", href: linkTo({ view: "polls" }) }, "Cancel")));

  function adapt() {
    const { kind, capacity, id, title } = form.elements;
    // A disabled fieldset is neither checked nor sent.
    for (const [name, part] of Object.entries(parts)) part.hidden = part.disabled = name !== kind.value;
    capacity.max = kind.value === "appointment" ? MAX_APPOINTMENT_SEATS : MAX_SEATS;
    id.placeholder = suggestID(title.value, suffix);
  }

  async function create() {
    const id = form.elements.id.value || form.elements.id.placeholder;
    const body = definition(new FormData(form));
    if (body.options?.length === 0) return message.say("Give the vote at least one option, or make it a sign-up.");
    await insist(() => api("PUT", `/v1/polls/${id}`, { body }), () => message.say("No answer yet. Asking again…", "warn"));
    if (form.isConnected) location.hash = linkTo({ view: "poll", id });
  }

  adapt();
  return [el("div", { class: "narrow stack" }, title("New poll"), form)];
}

function optionFields() {
  const list = el("div", { class: "option-rows" });
  const add = el("button", { type: "button", click: () => addRow().focus() }, "Add an option");
  function renumber() {
    [...list.children].forEach(({ children: [label, seats, remove] }, i) => {
      label.placeholder = label.ariaLabel = `Option ${i + 1}`;
      seats.ariaLabel = `Seats in option ${i + 1}`;
      remove.ariaLabel = `Remove option ${i + 1}`;
    });
    add.disabled = list.children.length === MAX_OPTIONS;
  }
  function addRow() {
    const label = input("label", { maxlength: 200 });
    const limit = whole("limit", { max: MAX_SEATS, placeholder: "No limit", input: () => (label.required = Boolean(limit.value)) });
    const click = () => {
      label.parentNode.remove();
      renumber();
      add.focus();
    };
    list.append(el("div", {}, label, limit, el("button", { type: "button", click }, "×")));
    renumber();
    return label;
  }
  addRow();
  addRow();
  return el("fieldset", { class: "stack" }, el("legend", {}, "Options, and the seats in each"), list,
    el("div", { class: "actions" }, add),
    row(field("Choices for each voter", whole("max_choices", { required: true, value: 1, max: MAX_OPTIONS }))));
}

function scheduleFields() {
  const day = (ahead) => new Date(serverNow() + ahead * DAY - new Date().getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  return el("fieldset", { class: "stack" }, el("legend", {}, "Times to choose from"),
    row(
      field("First day", input("from", { type: "date", required: true, value: day(1) })),
      field("Last day", input("to", { type: "date", required: true, value: day(7) }))),
    row(
      field("Each day from", input("day_start", { type: "time", required: true, value: "09:00" })),
      field("Until", input("day_end", { type: "time", required: true, value: "18:00" }))),
    row(
      field("Slot, in minutes", whole("slot_minutes", { required: true, value: 30, max: 1440 })),
      field("Meeting, in minutes", whole("duration_minutes", { required: true, value: 60 }))),
    field("Time zone", input("time_zone", { required: true, list: "zones", value: Intl.DateTimeFormat().resolvedOptions().timeZone }), "Each voter sees the slots in their own zone."),
    el("datalist", { id: "zones" }, Intl.supportedValuesOf("timeZone").map((value) => el("option", { value }))));
}

/** An id that still says what was chosen in an export, where only ids appear. */
const optionID = (label, i) => [i + 1, ...(label.toLowerCase().match(/[a-z0-9]+/g) ?? [])].join("-").slice(0, 32).replace(/-$/, "");

function definition(data) {
  const instant = (name) => (data.get(name) ? new Date(data.get(name)).toISOString() : undefined);
  const poll = {
    title: data.get("title").trim(), capacity: Number(data.get("capacity")), when_full: data.get("when_full"), public: data.has("public"),
    opens_at: instant("opens_at"), closes_at: instant("closes_at"),
  };
  if (data.get("kind") === "vote") {
    const limits = data.getAll("limit");
    poll.max_choices = Number(data.get("max_choices"));
    poll.options = data.getAll("label")
      .map((label, i) => ({ label: label.trim(), capacity: Number(limits[i]) || undefined }))
      .filter(({ label }) => label)
      .map((option, i) => ({ id: optionID(option.label, i), ...option }));
  }
  if (data.get("kind") === "appointment") {
    poll.schedule = {
      time_zone: data.get("time_zone").trim(), from: data.get("from"), to: data.get("to"), day_start: data.get("day_start"),
      // A time field cannot hold 24:00.
      day_end: data.get("day_end").replace("00:00", "24:00"),
      slot_minutes: Number(data.get("slot_minutes")), duration_minutes: Number(data.get("duration_minutes")),
    };
  }
  return poll;
}
