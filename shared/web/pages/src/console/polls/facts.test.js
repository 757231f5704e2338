import assert from "node:assert/strict";
import { test } from "node:test";

import { codesShort, fittingStarts, isClosedByHand, linkExpiry } from "./facts.ts";

test("a poll that ran out of time was not closed by hand", () => {
  const [noon, night] = ["2027-03-01T12:00:00Z", "2027-03-01T23:00:00Z"];
  const closed = { status: "closed", closed_at: noon };
  const polls =
    [{}, { closes_at: night }, { closes_at: noon }, { status: "full" }].map((own) => ({ ...closed, ...own }));
  assert.deepEqual(polls.map(isClosedByHand), [true, true, false, false]);
});

test("codes are short for the seats that are free, held or owed one", () => {
  const open = { status: "open", capacity: 5000, taken: 0, codes_free: 1200, codes_owed: 0 };
  for (const [changes, want] of [
    [{}, 3800],
    [{ taken: 3800 }, 0],
    [{ taken: 3800, held: 7 }, 7],
    [{ status: "closed", codes_free: 0, codes_owed: 2 }, 2],
    [{ codes_free: undefined }, 0],
  ]) {
    assert.equal(codesShort({ ...open, ...changes }), want, JSON.stringify(changes));
  }
});

test("a personal link outlasts its poll, as far as the service signs for", () => {
  for (const [poll, want] of [
    [{}, "2028-02-29"],
    [{ schedule: { to: "2027-03-11" } }, "2028-03-10"],
    [{ opens_at: "2027-03-15T00:00:00Z", closes_at: "2027-04-01T00:00:00Z" }, "2027-05-01"],
    [{ closes_at: "9999-12-30T00:00:00Z" }, "2028-04-03"],
  ]) {
    assert.equal(linkExpiry(poll, Date.parse("2027-03-01T03:00:00Z")).slice(0, 10), want);
  }
});

test("a meeting of days fits across a clock change", () => {
  const starts = ["26T23", "27T23", "28T22", "30T22"].map((time) => `2027-03-${time}:00:00Z`);
  const schedule = { time_zone: "Europe/Berlin", slot_minutes: 1440, duration_minutes: 2880 };
  assert.deepEqual(fittingStarts({ schedule, slots: starts.map((start) => ({ start })) }), starts.slice(0, 2));
});
