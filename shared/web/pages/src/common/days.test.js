import assert from "node:assert/strict";
import { test } from "node:test";
import { daysOf } from "./days.js";

/** Hourly slots from a UTC hour, on each of some days of March. */
const hourly = (days, from, hours) => days.flatMap((day) =>
  Array.from({ length: hours }, (_, i) => new Date(Date.UTC(2027, 2, day, from + i)).toISOString()));

/** Each column as its date and the hours of its first and last rows. */
function columns(zone, schedule, starts) {
  process.env.TZ = zone;
  return daysOf(schedule, starts).map(({ date, rows }) => {
    const hours = [...rows].sort(([a], [b]) => a - b).map(([, { minute }]) => minute / 60);
    return `${date.getDate()}: ${hours[0]}-${hours.at(-1)}`;
  });
}

const evenings = { day_start: "20:00", day_end: "02:00" };

test("an evening that passes midnight is one column, wherever it does", () => {
  assert.deepEqual(columns("UTC", evenings, hourly([2, 3], 20, 6)), ["2: 20-25", "3: 20-25"]);
  assert.deepEqual(columns("Asia/Seoul", evenings, hourly([2, 3], 20, 6)), ["3: 5-10", "4: 5-10"]);
  const office = { day_start: "09:00", day_end: "18:00" };
  assert.deepEqual(columns("Asia/Seoul", office, hourly([2, 3], 9, 9)), ["2: 18-26", "3: 18-26"]);
});

test("the reader's clock change shifts an evening, and does not cut it", () => {
  assert.deepEqual(columns("Europe/Berlin", evenings, hourly([26, 28], 20, 6)), ["26: 21-26", "28: 22-27"]);
});

test("whole days are the reader's own calendar days", () => {
  const whole = { day_start: "00:00", day_end: "24:00" };
  assert.deepEqual(columns("Asia/Seoul", whole, hourly([2, 3], 0, 24)), ["2: 9-23", "3: 0-23", "4: 0-8"]);
});

test("in any zone and for any hours, each slot has one cell, and the cells are in time order", () => {
  for (const zone of ["UTC", "America/Havana", "Europe/Berlin", "Asia/Kathmandu", "America/Asuncion"]) {
    process.env.TZ = zone;
    for (let from = 0; from < 24; from++) {
      for (const hours of [1, 6, 23]) {
        // Both of the year's clock changes fall in these days.
        const starts = hourly([13, 14, 15, 27, 28, 29, 244, 245, 246, 251, 252, 253], from, hours);
        const schedule = { day_start: `${from}:00`, day_end: `${(from + hours) % 24}:00` };
        const cells = daysOf(schedule, starts).flatMap(({ rows }) => [...rows].sort(([a], [b]) => a - b));
        assert.deepEqual(cells.map(([, { start }]) => start), starts, `${zone}, ${hours} hours from ${from}`);
      }
    }
  }
});
