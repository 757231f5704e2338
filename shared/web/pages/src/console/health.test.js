import assert from "node:assert/strict";
import { test } from "node:test";

import { Refusal } from "../common/api.js";
import { atField } from "./refusals.js";

// Node 20 has no navigator, from which the texts take their locale.
globalThis.navigator ??= { languages: ["en"] };
const { health } = await import("./health.js");

const counters = { cache_up: true, pending: 0, flush_lag_seconds: 0, limits_reached: [] };
const webhook = { outbox_up: true, pending: 0, oldest_pending_seconds: 0, given_up: 0 };

test("the header says how the deployment is doing", () => {
  const limit = { group: "blog", limit: "visitors", at: "2027-03-01T03:00:00Z" };
  for (const [status, pills, alert] of [
    [null, "bad Service is down", /^$/],
    [{}, "", /^$/],
    [{ counters, webhook }, "good All visits stored,good No events pending", /^$/],
    [{ counters: { ...counters, cache_up: false } }, "bad Redis is down", /^$/],
    [{ counters: { ...counters, pending: 2, flush_lag_seconds: 120 } }, "warn Flush lag 120 s · 2 pending", /^$/],
    [{ counters: { ...counters, limits_reached: [limit] } }, "good All visits stored", /“blog”.*VISITORS_PER_DAY/],
    [{ counters: { ...counters, migrating: true } }, "good All visits stored", /migrated/],
    [{ webhook: { ...webhook, outbox_up: false } }, "warn Pending events unknown", /^$/],
    [{ webhook: { ...webhook, pending: 1, given_up: 3 } }, "good 1 event pending · 0 s", /never got 3 events/],
    [
      { webhook: { ...webhook, pending: 5000, more_pending: true, oldest_pending_seconds: 600 } },
      "warn Over 5,000 events pending · 600 s", /^$/,
    ],
  ]) {
    const signs = health(status);
    assert.equal(signs.pills.map(({ tone, text }) => `${tone} ${text}`).join(), pills);
    assert.match(signs.alerts.map(({ text }) => text).join(), alert);
  }
});

test("a refusal is put at its field, in the form's words", () => {
  for (const [code, detail, field, text] of [
    ["capacity_below_taken", "set a capacity of at least the poll's taken", "capacity", /^More seats than that/],
    ["invalid_request", "closes_at must be after opens_at", "closes_at", /^“Closes” must be after “Opens”\.$/],
    [
      "invalid_request", "body.schedule.slot_minutes: expected number <= 1440; correct the request and send it again",
      "slot_minutes", /^“Slot, in minutes”: expected number <= 1440\.$/,
    ],
    ["body_too_large", "the body is over 128 KiB; send less", "", /^The body is over/],
  ]) {
    const finding = atField(new Refusal(422, { code, detail }));
    assert.equal(finding.field, field);
    assert.match(finding.text, text);
  }
});
