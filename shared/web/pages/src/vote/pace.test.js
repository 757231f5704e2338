import assert from "node:assert/strict";
import { test } from "node:test";
import { NOTHING_KNOWN } from "./facts.js";
import { ballotSchedule, nextLookIn } from "./pace.js";

const sale = { created_at: "first", status: "open", capacity: 9000, taken: 500, waiting: 100, held: 50 };
const [seated, waiting] = [{ state: "seated" }, { state: "waiting" }];
const held = { state: "held", expires_at: new Date(600_000).toISOString() };

/** The seconds of a minute at which the ballot is read, if the poll is read every two and `change` gives its view. */
function readsOf(ballot, change, poll = sale) {
  const schedule = ballotSchedule();
  schedule.known(0);
  let facts = { ...NOTHING_KNOWN, poll, ballot };
  const reads = [];
  for (let second = 2; second <= 60; second += 2) {
    const view = { ...poll, ...change(second) };
    if (schedule.isDue(facts, view, second * 1000)) {
      reads.push(second);
      schedule.known(second * 1000);
    }
    facts = { ...facts, poll: view };
  }
  return reads;
}

const quiet = () => ({});
const from = (start, change) => (second) => (second >= start ? change : {});

test("a rush makes no page read its ballot for half a minute", () => {
  const rush = (second) => ({ taken: 500 + 40 * second, waiting: 100 + second, held: 50 + second });
  assert.deepEqual([readsOf(null, rush), readsOf(seated, rush), readsOf(waiting, rush)], [[32], [32], [30, 60]]);
});

test("a quiet poll costs a read only to those whose ballot can change unseen", () => {
  assert.deepEqual([null, seated, waiting].map((ballot) => readsOf(ballot, quiet)), [[], [60], [30, 60]]);
  assert.deepEqual(readsOf(held, quiet), [10, 20, 30, 40, 50, 60]);
});

test("a change that could be the voter's own is looked into at once", () => {
  assert.equal(readsOf(null, from(14, { taken: 501 }))[0], 14);
  assert.equal(readsOf(seated, from(14, { taken: 499 }))[0], 14);
  assert.equal(readsOf(waiting, from(4, { waiting: 99 }))[0], 4);
  assert.equal(readsOf(held, from(4, { held: 49 }))[0], 4);
});

test("a watcher's ballot is read when the poll fills only if refusals are recorded", () => {
  const fills = from(14, { status: "full", taken: 9000 });
  assert.deepEqual([readsOf(null, fills), readsOf(null, fills, { ...sale, record_refusals: true })], [[44], [14]]);
});

test("others' confirmations concern only those who hold", () => {
  const confirmations = (second) => ({ held: 50 - second / 2 });
  assert.deepEqual([readsOf(null, confirmations), readsOf(seated, confirmations)], [[], [60]]);
});

test("a trickle of newcomers makes a watcher read at most every ten seconds", () => {
  assert.deepEqual(readsOf(null, (second) => ({ taken: 500 + second / 2 })), [10, 20, 30, 40, 50, 60]);
});

test("one who waits for a short hold cannot miss it, and a holder looks as it ends", () => {
  assert.equal(readsOf(waiting, quiet, { ...sale, hold_seconds: 24 })[0], 6);
  const holder = { ...NOTHING_KNOWN, poll: sale, ballot: held };
  assert.deepEqual([nextLookIn(holder, 0), nextLookIn(holder, 599_700)], [5000, 300]);
  assert.equal(readsOf({ ...held, expires_at: new Date(4000).toISOString() }, quiet)[0], 4);
});
