// From what a poll's form holds to what is sent. Nothing here touches the page.

import type { Poll, Schemas } from "../kit/api.ts";
import { addDays, dateAt, instantOf, wallClock } from "../kit/calendar.ts";
import { type Values, wholeNumber } from "../kit/values.ts";

/** What the form needs to know besides its values. `polls` is what the key reaches. */
export type Setting = { now: number; zone: string; webhook?: boolean; polls?: string[] };

/** `fields` are those that it shows beside what every poll has, and `more` those under "More settings". */
type Job = { name: string; help: string; fields: string[]; more: string[]; defaults: Values };

const RARE = ["guests_per_address", "record_refusals", "notify"];

export const JOBS: Record<string, Job> = {
  vote: {
    name: "Vote", help: "Choose among options", defaults: { rows: "2" },
    fields: ["options", "max_choices"], more: ["waitlist", "stay_open", "final", ...RARE],
  },
  signup: {
    name: "Sign-up", help: "First come, first seated", defaults: { stay_open: "on" },
    fields: ["waitlist", "options"], more: ["max_seats", "max_choices", "stay_open", "final", ...RARE],
  },
  drop: {
    name: "Coupon drop", help: "A code with each seat", defaults: { record_refusals: "on" },
    fields: ["waitlist"], more: RARE,
  },
  sale: {
    name: "Sale", help: "Seats held until paid for",
    fields: ["waitlist", "hold_seconds", "max_seats", "options", "notify"],
    more: ["codes", "final", "guests_per_address", "record_refusals"],
    // A buyer who withdrew from a paid seat would leave the shop to find that out.
    defaults: { hold_seconds: "10", max_seats: "4", final: "on", notify: "on" },
  },
  appointment: {
    name: "Appointment", help: "Find a time to meet", defaults: { capacity: "20" },
    fields: ["schedule", "show_names"], more: RARE,
  },
};

/** What the form for a new poll starts with, for a job. */
export function defaultsFor(kind = "vote", { now, zone }: Setting): Values {
  const today = dateAt(now, zone);
  return {
    kind, title: "", description: "", capacity: "100", id: "", opens_at: "", closes_at: "", rows: "0", max_choices: "1",
    "schedule.from": addDays(today, 1), "schedule.to": addDays(today, 7), "schedule.time_zone": zone,
    "schedule.day_start": "09:00", "schedule.day_end": "18:00",
    "schedule.slot_minutes": "30", "schedule.duration_minutes": "60",
    ...JOBS[kind].defaults,
  };
}

/** The fields that mean something for the job and beside the other values. No other is shown, checked or sent. */
export function activeFields(values: Values, { webhook }: Setting) {
  const { fields, more } = JOBS[values.kind];
  const active = new Set([...fields, ...more, "guests", "public"]);
  const idle = {
    public: values.guests, guests_per_address: !values.guests, notify: !webhook, max_choices: !Number(values.rows),
    final: active.has("codes") && values.codes,
    // A poll with a list never ends by filling.
    stay_open: wholeNumber(values.waitlist) > 0,
  };
  for (const [name, yes] of Object.entries(idle)) if (yes) active.delete(name);
  return active;
}

/** The rows of options, each with the names of its two fields. A row of a stored option has its id. */
export const optionRows = (values: Values) => Array.from({ length: Number(values.rows) }, (_, i) => {
  const [labelField, capacityField] = [`options[${i}].label`, `options[${i}].capacity`];
  const [label, capacity] = [labelField, capacityField].map((name) => values[name]?.trim() ?? "");
  return { id: values[`options[${i}].id`], label, capacity, labelField, capacityField };
});

export const filledRows = (values: Values) => optionRows(values).filter((row) => row.id || row.label || row.capacity);

/** The values that leave just these rows. */
export function withRows(values: Values, rows: ReturnType<typeof optionRows>): Values {
  const fields = optionRows(values).flatMap(({ labelField, capacityField }, i) =>
    [[labelField, rows[i]?.label ?? ""], [capacityField, rows[i]?.capacity ?? ""]]);
  return { ...Object.fromEntries(fields), rows: String(rows.length) };
}

function slug(text: string) {
  const latinWords = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g);
  return latinWords?.join("-").slice(0, 32).replace(/-$/, "");
}

/** Ids appear in exports. A spreadsheet would turn "3-2" or "1-mar" into a date, and leaves "option-1" alone. */
const optionID = (number: number, label: string) => ["option", number, slug(label)].filter(Boolean).join("-");

/**
 * The id that was typed, or else one that nobody has to think of: the title's Latin words and a random suffix, within
 * what the key reaches. Once an id has been sent it stays, so that a corrected title cannot make a second poll.
 */
export function pollID(values: Values, polls?: string[]) {
  const prefix = polls?.find((pattern) => pattern.endsWith("*"))?.slice(0, -1);
  const madeUp = `${prefix ?? ""}${slug(values.title) ?? "poll"}-${values.suffix}`.slice(0, 64);
  return values.id.trim() || values.sent || (prefix === undefined && polls?.[0]) || madeUp;
}

const instant = (wall: string, zone: string) => (wall ? new Date(instantOf(wall, zone).instant).toISOString() : null);

/** The fields that a poll is made with and that can always be changed. A time is null where there is none. */
export const basicsOf = (values: Values, zone: string) => ({
  title: values.title.trim(), description: values.description.trim(), capacity: wholeNumber(values.capacity),
  opens_at: instant(values.opens_at, zone), closes_at: instant(values.closes_at, zone),
});

/** The body that creates the poll, for values without errors. What it leaves out, the service chooses. */
export function definitionOf(values: Values, setting: Setting): Schemas["PollDefinition"] {
  const active = activeFields(values, setting);
  const flag = (name: string) => (active.has(name) && Boolean(values[name])) || undefined;
  const number = (name: string) => (active.has(name) && wholeNumber(values[name])) || undefined;
  const basics = basicsOf(values, setting.zone);
  const options = filledRows(values).map(({ label, capacity }, i) =>
    ({ id: optionID(i + 1, label), label, capacity: wholeNumber(capacity) || undefined }));
  const hasOptions = active.has("options") && options.length > 0;
  const holdMinutes = number("hold_seconds");
  return {
    ...basics, opens_at: basics.opens_at ?? undefined, closes_at: basics.closes_at ?? undefined,
    ...(hasOptions && { options, max_choices: number("max_choices") }),
    ...(active.has("schedule") && { schedule: scheduleOf(values) }),
    waitlist: number("waitlist"), max_seats: number("max_seats"), hold_seconds: holdMinutes && holdMinutes * 60,
    when_full: flag("stay_open") && "stay_open", final: flag("final"), codes: values.kind === "drop" || flag("codes"),
    public: flag("public"), guests: flag("guests"), guests_per_address: number("guests_per_address"),
    show_names: flag("show_names"), record_refusals: flag("record_refusals"), notify: flag("notify"),
  };
}

const scheduleOf = (values: Values) => ({
  time_zone: values["schedule.time_zone"].trim(), from: values["schedule.from"], to: values["schedule.to"],
  day_start: values["schedule.day_start"],
  // A time field cannot hold 24:00.
  day_end: values["schedule.day_end"].replace("00:00", "24:00"),
  slot_minutes: wholeNumber(values["schedule.slot_minutes"]),
  duration_minutes: wholeNumber(values["schedule.duration_minutes"]),
});

/** What the form that edits a poll starts with. */
export function valuesOf(poll: Poll, zone: string): Values {
  const wall = (time?: string | null) => (time ? wallClock(Date.parse(time), zone) : "");
  const options = (poll.options ?? []).flatMap(({ id, label, capacity }, i) =>
    Object.entries({ id, label: label ?? id, capacity: String(capacity || "") })
      .map(([name, value]) => [`options[${i}].${name}`, value]));
  return {
    title: poll.title, description: poll.description?.replace(/\r\n?/g, "\n") ?? "", capacity: String(poll.capacity),
    opens_at: wall(poll.opens_at), closes_at: wall(poll.closes_at), waitlist: String(poll.waitlist || ""),
    "schedule.to": poll.schedule?.to ?? "", rows: String(poll.options?.length ?? 0), ...Object.fromEntries(options),
  };
}

/**
 * The body that edits a poll. It names only what was changed, so it undoes nobody else's edit, and a time keeps the
 * seconds that its field cannot show.
 */
export function patchOf(values: Values, poll: Poll, zone: string): Schemas["PollChanges"] {
  const before = valuesOf(poll, zone);
  const ifChanged = <T>(name: string, value: T) => (values[name]?.trim() === before[name]?.trim() ? undefined : value);
  const ids = new Set(poll.options?.map(({ id }) => id));
  // Every row is sent, so that the index in a refusal's field is that of its row.
  const options = filledRows(values).map(({ id, label, capacity, labelField, capacityField }, i) => {
    for (let number = i + 1; !id; number++) if (!ids.has(optionID(number, label))) id = optionID(number, label);
    ids.add(id);
    const seats = wholeNumber(capacity) || undefined;
    return { id, label: ifChanged(labelField, label), capacity: ifChanged(capacityField, seats) };
  });
  const basics = Object.entries(basicsOf(values, zone)).map(([name, value]) => [name, ifChanged(name, value)]);
  return {
    ...Object.fromEntries(basics),
    waitlist: ifChanged("waitlist", wholeNumber(values.waitlist) || undefined),
    schedule: ifChanged("schedule.to", { to: values["schedule.to"] }),
    options: options.some(({ label, capacity }) => label || capacity) ? options : undefined,
  };
}

/** Whether a poll is already as an edit asks. */
export function isApplied(patch: unknown, stored: unknown): boolean {
  if (Array.isArray(patch) && Array.isArray(stored)) {
    return patch.every((wanted) => stored.some((option) => isApplied(wanted, option)));
  }
  if (patch && typeof patch === "object") {
    return Object.entries(patch).every(([name, part]) => part === undefined || isApplied(part, Object(stored)[name]));
  }
  // The service writes an instant without the zeros of its fraction.
  return (typeof patch === "string" ? patch.replace(/\.000Z$/, "Z") : patch || "") === (stored || "");
}
