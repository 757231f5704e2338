// @ts-check
// From what a poll's form holds to what is sent, and to what is wrong with it. Nothing here touches the page.

import { reaches } from "./access.js";
import { addDays, dateAt, instantOf, isZone, wallClock } from "./calendar.js";

/** @import { Finding, Poll, Values } from "./types.js" */
/** @typedef {{ now: number, zone: string, polls?: string[] }} Setting `polls` is what the key reaches. */

export const MAX_OPTIONS = 50;
const MAX_SEATS = 1_000_000;
const MAX_APPOINTMENT_SEATS = 1000;
const MAX_WAITING = 10_000;
const MAX_SLOTS = 3000;
const MINUTES_PER_DAY = 1440;

export const TOO_MANY_SLOTS = "That is more than 3,000 slots. Use fewer days or longer slots.";
export const ID_PATTERN = "[A-Za-z0-9][\\w.\\-]{0,63}";
export const isID = (/** @type {string} */ text) => new RegExp(`^${ID_PATTERN}$`).test(text);
export const ID_RULE = "Use up to 64 of A-Z a-z 0-9 _ . - and start with a letter or digit.";

/** @type {(field: string, text: string) => Finding} */
export const error = (field, text) => ({ field, text });
/** @type {(field: string, text: string) => Finding} */
const warning = (field, text) => ({ field, text, warning: true });

/** @param {string} text */
function slug(text) {
  const latinWords = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g);
  return latinWords?.join("-").slice(0, 32).replace(/-$/, "");
}

/**
 * The id that was typed, or else one that nobody has to think of: the title's Latin words, and a random suffix.
 * @param {Values} values
 * @param {string[]} [polls] What the key reaches, which the made-up id stays within.
 */
export function pollID(values, polls) {
  const prefix = polls?.find((pattern) => pattern.endsWith("*"))?.slice(0, -1);
  const madeUp = `${prefix ?? ""}${slug(values.title) ?? "poll"}-${values.suffix}`.slice(0, 64);
  return values.id.trim() || (prefix === undefined && polls?.[0]) || madeUp;
}

/**
 * The fields that mean nothing beside the other values, and are neither shown, checked nor sent.
 * @param {Values} values
 */
export function idleFields({ kind, guests, codes }) {
  const idle = {
    options: kind !== "vote",
    schedule: kind !== "appointment",
    show_names: kind !== "appointment",
    waitlist: kind === "appointment",
    guests_per_address: !guests,
    public: Boolean(guests),
    final: Boolean(codes),
  };
  return new Set(Object.entries(idle).filter(([, yes]) => yes).map(([name]) => name));
}

/** The last seat must not stop an appointment's voters from editing their times. */
export const usualWhenFull = (/** @type {string} */ kind) => (kind === "appointment" ? "stay_open" : "close");

/** The rows of options that have anything in them. */
function optionRows(/** @type {Values} */ values) {
  const rows = [];
  for (let row = 0; `label-${row}` in values; row++) {
    rows.push({ row, label: values[`label-${row}`].trim(), limit: values[`limit-${row}`] });
  }
  return rows.filter(({ label, limit }) => label || limit);
}

/** @type {(wall: string, zone: string) => string | undefined} */
const instant = (wall, zone) => (wall ? new Date(instantOf(wall, zone).instant).toISOString() : undefined);

/**
 * The body that creates the poll, for values without errors.
 * @param {Values} values
 * @param {string} zone
 */
export function definitionOf(values, zone) {
  const idle = idleFields(values);
  const flag = (/** @type {string} */ name) => (!idle.has(name) && Boolean(values[name])) || undefined;
  const number = (/** @type {string} */ name) => (!idle.has(name) && Number(values[name])) || undefined;
  const vote = () => ({
    max_choices: number("max_choices"),
    // Ids appear in exports. A spreadsheet would turn "3-2" or "1-mar" into a date, and leaves "option-1" alone.
    options: optionRows(values).map(({ label, limit }, i) => ({
      id: ["option", i + 1, slug(label)].filter(Boolean).join("-"), label, capacity: Number(limit) || undefined,
    })),
  });
  const appointment = () => ({
    schedule: {
      time_zone: values.time_zone.trim(), from: values.from, to: values.to, day_start: values.day_start,
      // A time field cannot hold 24:00.
      day_end: values.day_end.replace("00:00", "24:00"),
      slot_minutes: number("slot_minutes"), duration_minutes: number("duration_minutes"),
    },
  });
  return {
    title: values.title.trim(), description: values.description.trim() || undefined, capacity: number("capacity"),
    opens_at: instant(values.opens_at, zone), closes_at: instant(values.closes_at, zone), when_full: values.when_full,
    public: flag("public"), guests: flag("guests"), guests_per_address: number("guests_per_address"),
    waitlist: number("waitlist"), final: flag("final"), codes: flag("codes"), show_names: flag("show_names"),
    record_refusals: flag("record_refusals"), notify: flag("notify"),
    ...(!idle.has("options") && vote()),
    ...(!idle.has("schedule") && appointment()),
  };
}

/**
 * What the form that edits a poll starts with.
 * @param {Poll} poll
 * @param {string} zone
 * @returns {Values}
 */
export function valuesOf(poll, zone) {
  const wall = (/** @type {Poll["opens_at"]} */ time) => (time ? wallClock(Date.parse(time), zone) : "");
  return {
    title: poll.title, description: poll.description?.replace(/\r\n?/g, "\n") ?? "", capacity: String(poll.capacity),
    opens_at: wall(poll.opens_at), closes_at: wall(poll.closes_at),
  };
}

/**
 * The body that edits a poll. It names only what was changed, so it undoes nobody else's edit, and a time keeps the
 * seconds that its field cannot show.
 * @param {Values} values
 * @param {Poll} poll
 * @param {string} zone
 */
export function patchOf(values, poll, zone) {
  const before = valuesOf(poll, zone);
  const all = {
    title: values.title.trim(), description: values.description.trim(), capacity: Number(values.capacity),
    opens_at: instant(values.opens_at, zone) ?? null, closes_at: instant(values.closes_at, zone) ?? null,
  };
  return Object.fromEntries(Object.entries(all).filter(([name]) => values[name] !== before[name]));
}

/**
 * @param {Values} values
 * @param {Setting} setting
 * @returns {Finding[]}
 */
export function checkNew(values, setting) {
  const idle = idleFields(values);
  const id = pollID(values, setting.polls);
  const findings = [
    ...checkBasics(values, values.kind === "appointment"),
    ...(idle.has("options") ? [] : checkOptions(values)),
    ...(idle.has("schedule") ? [] : checkSchedule(values, setting.now)),
    ...checkTimes(values, setting),
  ];
  if (!isID(id)) findings.push(error("id", ID_RULE));
  if (!reaches(setting.polls, id)) findings.push(error("id", `This key reaches only ${setting.polls?.join(", ")}.`));
  const optional = { waitlist: [0, MAX_WAITING], guests_per_address: [1, MAX_SEATS] };
  for (const [name, [least, most]] of Object.entries(optional)) {
    if (values[name] && !idle.has(name)) findings.push(...checkWhole(name, values[name], least, most));
  }
  if (values.kind === "appointment" && values.when_full === "close") {
    findings.push(warning("when_full", "Once every seat is taken, nobody will be able to edit their times."));
  }
  return findings;
}

/**
 * @param {Values} values
 * @param {Poll} poll
 * @param {Setting} setting
 * @returns {Finding[]}
 */
export function checkEdit(values, poll, setting) {
  const before = valuesOf(poll, setting.zone);
  const findings = [...checkBasics(values, Boolean(poll.schedule)), ...checkTimes(values, setting)];
  const [seats, resized] = [Number(values.capacity), values.capacity !== before.capacity];
  if (resized && seats < poll.taken) {
    findings.push(error("capacity", `${poll.taken.toLocaleString("en")} seats are taken, and nobody is removed.`));
  } else if (resized && seats === poll.taken && poll.when_full === "close") {
    findings.push(warning("capacity", "That leaves no seat free, which ends the poll for good."));
  }
  return findings.filter((finding) => !finding.warning || values[finding.field] !== before[finding.field]);
}

/** @type {(field: string, text: string, least: number, most: number) => Finding[]} */
function checkWhole(field, text, least, most) {
  const number = Number(text || NaN);
  const fits = Number.isInteger(number) && number >= least && number <= most;
  return fits ? [] : [error(field, `Enter a whole number from ${least} to ${most.toLocaleString("en")}.`)];
}

/** @type {(field: string, text: string, most: number) => Finding[]} */
function checkText(field, text, most) {
  const length = [...text.trim()].length;
  const [has, allowed] = [length, most].map((number) => number.toLocaleString("en"));
  return length > most ? [error(field, `This has ${has} characters. Shorten it to ${allowed}.`)] : [];
}

/** @type {(field: string, text: string, most: number) => Finding[]} */
function checkLine(field, text, most) {
  if (/\p{Cc}/u.test(text.trim())) return [error(field, "Remove the tab or other invisible character.")];
  return checkText(field, text, most);
}

/** @type {(values: Values, isAppointment: boolean) => Finding[]} */
const checkBasics = (values, isAppointment) => [
  ...(values.title.trim() ? checkLine("title", values.title, 500) : [error("title", "Give the poll a title.")]),
  ...checkText("description", values.description, 2000),
  ...checkWhole("capacity", values.capacity, 1, isAppointment ? MAX_APPOINTMENT_SEATS : MAX_SEATS),
];

/** @type {(values: Values) => Finding[]} */
function checkOptions(values) {
  const rows = optionRows(values);
  if (!rows.length) return [error("label-0", "Give the vote at least one option, or make it a sign-up.")];
  const findings = checkWhole("max_choices", values.max_choices, 1, MAX_OPTIONS);
  const plain = (/** @type {string} */ label) => label.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  for (const { row, label, limit } of rows) {
    const twin = rows.find((other) => other.row < row && plain(other.label) === plain(label));
    if (!label) findings.push(error(`label-${row}`, "Give this option a label, or remove it."));
    else if (twin) findings.push(warning(`label-${row}`, `Option ${twin.row + 1} has the same label.`));
    findings.push(...checkLine(`label-${row}`, label, 200));
    if (limit) findings.push(...checkWhole(`limit-${row}`, limit, 1, MAX_SEATS));
  }
  if (Number(values.waitlist) && Number(values.max_choices) > 1 && rows.some(({ limit }) => limit)) {
    findings.push(error("max_choices", "With a waiting list and seats in an option, each voter gets one choice."));
  }
  return findings;
}

/** @type {(field: string, text: string) => Finding[]} */
function checkYear(field, text) {
  const year = Number.parseInt(text);
  if (!text) return [error(field, "Enter a date.")];
  return year >= 1980 && year <= 9998 ? [] : [error(field, `Check the year: it is ${year}.`)];
}

/** @type {(values: Values, setting: Setting) => Finding[]} */
function checkTimes(values, { now, zone }) {
  const given = ["opens_at", "closes_at"].filter((field) => values[field]);
  const findings = given.flatMap((field) => checkYear(field, values[field]));
  if (findings.length) return findings;
  const at = Object.fromEntries(given.map((field) => [field, instantOf(values[field], zone)]));
  for (const field of given) {
    const [clock, meant] = [values[field], wallClock(at[field].instant, zone)].map((wall) => wall.slice(11));
    const doubt = {
      once: "",
      never: `The clocks skip ${clock} that night, so this means ${meant}.`,
      twice: `The clocks show ${clock} twice that night. This means the first.`,
    }[at[field].happens];
    if (doubt) findings.push(warning(field, doubt));
  }
  const [opens, closes] = [at.opens_at?.instant ?? -Infinity, at.closes_at?.instant ?? Infinity];
  if (closes <= opens) findings.push(error("closes_at", "The poll must close after it opens."));
  else if (closes <= now) findings.push(warning("closes_at", "This time has passed, so the poll will be closed."));
  return findings;
}

/** @type {(values: Values, now: number) => Finding[]} */
function checkSchedule(values, now) {
  const zone = values.time_zone.trim();
  const findings = [
    ...["from", "to"].flatMap((field) => checkYear(field, values[field])),
    ...["day_start", "day_end"].flatMap((field) => (values[field] ? [] : [error(field, "Enter a time.")])),
    ...checkWhole("slot_minutes", values.slot_minutes, 1, MINUTES_PER_DAY),
    ...checkWhole("duration_minutes", values.duration_minutes, 1, MAX_SLOTS * MINUTES_PER_DAY),
    ...(isZone(zone) ? [] : [error("time_zone", "Choose a zone from the list, such as Asia/Seoul.")]),
  ];
  if (findings.length) return findings;
  if (values.to < values.from) return [error("to", "The last day is before the first.")];

  const [start, end] = [values.day_start, values.day_end].map((clock) => Date.parse(`1970-01-01T${clock}Z`) / 60_000);
  // A day that ends before it starts, or at midnight, runs into the next.
  const overnight = end < start || end === 0;
  const slotsPerDay = Math.floor((end - start + (overnight ? MINUTES_PER_DAY : 0)) / Number(values.slot_minutes));
  if (!slotsPerDay) return [error("day_end", "Leave room for at least one slot.")];
  const days = [];
  for (let day = values.from; day <= values.to; day = addDays(day, 1)) {
    if (days.push(day) * slotsPerDay > MAX_SLOTS) return [error("to", TOO_MANY_SLOTS)];
  }

  if (values.from < dateAt(now, zone)) findings.push(warning("from", "This day has passed."));
  for (const field of ["day_start", "day_end"]) {
    const nights = days.map((day) => (field === "day_end" && overnight ? addDays(day, 1) : day));
    const odd = nights.find((day) => instantOf(`${day}T${values[field]}`, zone).happens !== "once");
    if (odd) findings.push(warning(field, `The clocks change on ${odd}, and skip or repeat ${values[field]}.`));
  }
  return findings;
}
