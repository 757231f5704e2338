import assert from "node:assert/strict";
import { test } from "node:test";

import { instantOf, lastDays } from "./calendar.js";
import { checkEdit, checkNew, definitionOf, patchOf, pollID, valuesOf } from "./definition.js";

const setting = { now: Date.parse("2027-03-01T03:00:00Z"), zone: "Europe/Berlin" };

/** The form as it opens, with a title and one option. */
const form = {
  kind: "vote", title: "Which bag?", description: "", capacity: "100", waitlist: "", id: "", suffix: "x1",
  "label-0": "Tote", "limit-0": "", "label-1": "", "limit-1": "", max_choices: "1",
  from: "2027-03-02", to: "2027-03-08", day_start: "09:00", day_end: "18:00", slot_minutes: "30",
  duration_minutes: "60", time_zone: "Europe/Berlin", opens_at: "", closes_at: "", when_full: "close",
  guests: "", guests_per_address: "", public: "", show_names: "", final: "", codes: "", record_refusals: "", notify: "",
};
const meeting = { kind: "appointment", when_full: "stay_open" };

const brief = (findings) => findings.map(({ field, warning }) => `${warning ? "warning" : "error"} ${field}`).join();
const sent = (changes) => JSON.parse(JSON.stringify(definitionOf({ ...form, ...changes }, setting.zone)));

test("each mistake is found at its field, and a sound form has none", () => {
  for (const [changes, want] of [
    [{}, ""],
    [meeting, ""],
    [{ title: " " }, "error title"],
    [{ title: "a\tb" }, "error title"],
    [{ title: "😀".repeat(500), description: "a\nb".repeat(666) }, ""],
    [{ description: "a".repeat(2001) }, "error description"],
    [{ capacity: "1.5" }, "error capacity"],
    [{ ...meeting, capacity: "1001" }, "error capacity"],
    [{ id: "커피" }, "error id"],
    [{ waitlist: "10001" }, "error waitlist"],
    [{ ...meeting, waitlist: "10001", "label-0": "" }, ""],
    [{ "label-0": "" }, "error label-0"],
    [{ "limit-1": "5" }, "error label-1"],
    [{ "label-1": " tote" }, "warning label-1"],
    [{ "limit-0": "5", waitlist: "3", max_choices: "2" }, "error max_choices"],
    [{ opens_at: "20277-03-02T09:00" }, "error opens_at"],
    [{ closes_at: "0027-03-02T09:00" }, "error closes_at"],
    [{ closes_at: "2027-03-01T03:59" }, "warning closes_at"],
    [{ closes_at: "2027-03-01T04:01" }, ""],
    [{ opens_at: "2027-03-02T09:00", closes_at: "2027-03-02T09:00" }, "error closes_at"],
    [{ opens_at: "2027-03-28T02:30" }, "warning opens_at"],
    [{ closes_at: "2027-10-31T02:30" }, "warning closes_at"],
    [{ ...meeting, when_full: "close" }, "warning when_full"],
    [{ ...meeting, from: "2027-02-28" }, "warning from"],
    [{ ...meeting, from: "2027-02-28", time_zone: "America/Los_Angeles" }, ""],
    [{ ...meeting, to: "20277-03-08" }, "error to"],
    [{ ...meeting, to: "2027-03-01" }, "error to"],
    [{ ...meeting, to: "9998-03-01" }, "error to"],
    [{ ...meeting, time_zone: "+09:00" }, "error time_zone"],
    [{ ...meeting, time_zone: "Seoul" }, "error time_zone"],
    [{ ...meeting, day_end: "09:00" }, "error day_end"],
    [{ ...meeting, day_start: "00:00", day_end: "00:00" }, ""],
    [{ ...meeting, day_start: "22:00", day_end: "02:30" }, ""],
    [{ ...meeting, day_start: "22:00", day_end: "02:30", to: "2027-03-27" }, "warning day_end"],
  ]) {
    assert.equal(brief(checkNew({ ...form, ...changes }, setting)), want, JSON.stringify(changes).slice(0, 200));
  }
});

test("a field that is hidden is not sent", () => {
  const ticked = { guests_per_address: "5", show_names: "on", waitlist: "7", final: "on", codes: "on" };
  assert.deepEqual(sent({ ...ticked, kind: "signup" }), {
    title: "Which bag?", capacity: 100, when_full: "close", waitlist: 7, codes: true,
  });
  const { waitlist, options, show_names: names, guests_per_address: perAddress } =
    sent({ ...ticked, ...meeting, guests: "on" });
  assert.deepEqual([waitlist, options, names, perAddress], [undefined, undefined, true, 5]);
});

test("a made-up option id is nothing that a spreadsheet reads as a number or a date", () => {
  const labels = ["배낭", "3월 2일", "Mar", "1e5", "Café", "a".repeat(200)];
  const rows = labels.flatMap((label, i) => [[`label-${i}`, label], [`limit-${i}`, ""]]);
  assert.deepEqual(sent(Object.fromEntries(rows)).options.map(({ id }) => id), [
    "option-1", "option-2-3-2", "option-3-mar", "option-4-1e5", "option-5-cafe", `option-6-${"a".repeat(32)}`,
  ]);
});

test("a made-up poll id is within the key's reach", () => {
  assert.deepEqual([undefined, ["*"], ["one", "shop-*"], ["one"]].map((polls) => pollID(form, polls)),
    ["which-bag-x1", "which-bag-x1", "shop-which-bag-x1", "one"]);
  assert.equal(brief(checkNew({ ...form, id: "other" }, { ...setting, polls: ["shop-*"] })), "error id");
});

test("an edit sends and questions only what was changed", () => {
  const poll = { title: "Tour", capacity: 9, taken: 4, when_full: "close", closes_at: "2027-02-01T09:00:30Z" };
  const before = valuesOf(poll, setting.zone);
  for (const [changes, patch, findings] of [
    [{ title: "Trip " }, { title: "Trip" }, ""],
    [{ closes_at: "" }, { closes_at: null }, ""],
    [{ closes_at: "2027-02-02T10:00" }, { closes_at: "2027-02-02T09:00:00.000Z" }, "warning closes_at"],
    [{ capacity: "4" }, { capacity: 4 }, "warning capacity"],
    [{ capacity: "3" }, { capacity: 3 }, "error capacity"],
  ]) {
    assert.deepEqual(patchOf({ ...before, ...changes }, poll, setting.zone), patch);
    assert.equal(brief(checkEdit({ ...before, ...changes }, poll, setting)), findings);
  }
});

test("a wall-clock time is placed on the nights when clocks change", () => {
  for (const [wall, zone, instant, happens] of [
    ["2027-03-02T00:00", "Asia/Seoul", "2027-03-01T15:00Z", "once"],
    ["2027-03-14T02:30", "America/New_York", "2027-03-14T07:30Z", "never"],
    ["2027-03-14T03:00", "America/New_York", "2027-03-14T07:00Z", "once"],
    ["2027-11-07T01:30", "America/New_York", "2027-11-07T05:30Z", "twice"],
    ["2027-04-04T01:45", "Australia/Lord_Howe", "2027-04-03T14:45Z", "twice"],
  ]) {
    assert.deepEqual(instantOf(wall, zone), { instant: Date.parse(instant), happens }, `${wall} ${zone}`);
  }
  assert.deepEqual(lastDays(7, setting.now, "America/Los_Angeles"), { from: "2027-02-22", to: "2027-02-28" });
});
