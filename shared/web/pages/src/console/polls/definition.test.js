import assert from "node:assert/strict";
import { test } from "node:test";

import { checkEdit, checkNew } from "./checks.ts";
import { defaultsFor, definitionOf, isApplied, patchOf, pollID, valuesOf } from "./definition.ts";

const setting = { now: Date.parse("2027-03-01T03:00:00Z"), zone: "Europe/Berlin", webhook: true };

/** The form as it opens, with a title, and for a vote one option. */
const form = ({ kind = "vote", ...typed } = {}) => ({
  ...defaultsFor(kind, setting), title: "Which bag?", suffix: "x1", "options[0].label": "Tote", ...typed,
});
const meeting = (schedule) => ({
  kind: "appointment",
  ...Object.fromEntries(Object.entries(schedule).map(([name, value]) => [`schedule.${name}`, value])),
});

const brief = (findings) => findings.map(({ field, warning }) => `${warning ? "warning" : "error"} ${field}`).join();
const onTheWire = (body) => JSON.parse(JSON.stringify(body));
const sent = (typed) => onTheWire(definitionOf(form(typed), setting));

test("each mistake is found at its field, and a sound form has none", () => {
  for (const [typed, want] of [
    [{}, ""],
    [meeting({}), ""],
    [{ id: "커피" }, "error id"],
    [{ "options[0].label": "" }, "error options[0].label"],
    [{ "options[1].capacity": "5" }, "error options[1].label"],
    [{ "options[1].label": " tote" }, "warning options[1].label"],
    [{ closes_at: "2027-03-01T03:59" }, "warning closes_at"],
    [{ closes_at: "2027-03-01T04:01" }, ""],
    [{ opens_at: "2027-03-02T09:00", closes_at: "2027-03-02T09:00" }, "error closes_at"],
    [{ opens_at: "2027-03-28T02:30" }, "warning opens_at"],
    [{ closes_at: "2027-10-31T02:30" }, "warning closes_at"],
    [meeting({ from: "2027-02-28" }), "warning schedule.from"],
    [meeting({ from: "2027-02-28", time_zone: "America/Los_Angeles" }), ""],
    [meeting({ to: "2027-01-01" }), ""],
    [meeting({ time_zone: "+09:00" }), "error schedule.time_zone"],
    [meeting({ time_zone: "Seoul" }), "error schedule.time_zone"],
    [meeting({ day_start: "22:00", day_end: "02:30" }), ""],
    [meeting({ day_start: "22:00", day_end: "02:30", to: "2027-03-27" }), "warning schedule.day_end"],
  ]) {
    assert.equal(brief(checkNew(form(typed), setting)), want, JSON.stringify(typed));
  }
});

test("a field that the job does not show is not sent", () => {
  const everything = {
    guests_per_address: "5", show_names: "on", waitlist: "7", final: "on", stay_open: "on", hold_seconds: "3",
    max_seats: "2", rows: "1", record_refusals: "",
  };
  assert.deepEqual(sent({ ...everything, kind: "drop" }),
    { title: "Which bag?", description: "", capacity: 100, waitlist: 7, codes: true });
  assert.deepEqual(Object.keys(sent({ ...everything, kind: "appointment", guests: "on" })).sort(),
    ["capacity", "description", "guests", "guests_per_address", "schedule", "show_names", "title"]);
});

test("a made-up option id is nothing that a spreadsheet reads as a number or a date", () => {
  const labels = ["배낭", "3월 2일", "Mar", "1e5", "Café", "a".repeat(200)];
  const rows = Object.fromEntries(labels.map((label, i) => [`options[${i}].label`, label]));
  assert.deepEqual(sent({ ...rows, rows: "6" }).options.map(({ id }) => id), [
    "option-1", "option-2-3-2", "option-3-mar", "option-4-1e5", "option-5-cafe", `option-6-${"a".repeat(32)}`,
  ]);
});

test("a made-up poll id is within the key's reach", () => {
  assert.deepEqual([undefined, ["*"], ["one", "shop-*"], ["one"]].map((polls) => pollID(form(), polls)),
    ["which-bag-x1", "which-bag-x1", "shop-which-bag-x1", "one"]);
  assert.equal(brief(checkNew(form({ id: "other" }), { ...setting, polls: ["shop-*"] })), "error id");
});

const poll = {
  title: "Tour", capacity: 9, taken: 4, when_full: "close", created_at: "2027-01-01T00:00:00Z",
  closes_at: "2027-04-01T09:00:30Z", options: [{ id: "option-2", label: "둘", capacity: 3 }],
};

test("an edit sends and questions only what was changed", () => {
  const before = valuesOf(poll, setting.zone);
  for (const [typed, patch, findings] of [
    [{ title: "Trip " }, { title: "Trip" }, ""],
    [{ closes_at: "" }, { closes_at: null }, "warning closes_at"],
    [{ closes_at: "2027-03-20T10:00" }, { closes_at: "2027-03-20T09:00:00.000Z" }, ""],
    [{ closes_at: "2027-04-02T10:00" }, { closes_at: "2027-04-02T08:00:00.000Z" }, "warning closes_at"],
    [{ capacity: "4" }, { capacity: 4 }, "warning capacity"],
    [{ capacity: "4", waitlist: "5" }, { capacity: 4, waitlist: 5 }, ""],
    [{ "options[0].capacity": "4" }, { options: [{ id: "option-2", capacity: 4 }] }, ""],
    [{ rows: "2", "options[1].label": "셋" }, { options: [{ id: "option-2" }, { id: "option-3", label: "셋" }] }, ""],
  ]) {
    assert.deepEqual(onTheWire(patchOf({ ...before, ...typed }, poll, setting.zone)), patch);
    assert.equal(brief(checkEdit({ ...before, ...typed }, poll, setting)), findings, JSON.stringify(typed));
  }
});

test("an edit counts as stored only if all of it is", () => {
  for (const [patch, want] of [
    [{ title: "Tour", description: "", opens_at: null, closes_at: "2027-04-01T09:00:30.000Z" }, true],
    [{ options: [{ id: "option-2", label: undefined, capacity: 3 }] }, true],
    [{ title: "Tour", capacity: 10 }, false],
    [{ closes_at: null }, false],
    [{ options: [{ id: "option-2" }, { id: "option-3", label: "셋" }] }, false],
  ]) {
    assert.equal(isApplied(patch, poll), want, JSON.stringify(patch));
  }
});
