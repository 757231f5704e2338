import assert from "node:assert/strict";
import { test } from "node:test";

import { instantOf, lastDays } from "./calendar.ts";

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
});

test("the last days end on the zone's own date", () => {
  const now = Date.parse("2027-03-01T03:00:00Z");
  assert.deepEqual(lastDays(7, now, "America/Los_Angeles"), { from: "2027-02-22", to: "2027-02-28" });
});
