import assert from "node:assert/strict";
import { test } from "node:test";

// Node 20 has no navigator, from which the texts take their locale.
globalThis.navigator ??= { languages: ["en"] };
const { health } = await import("./health.ts");

const counters = { cache_up: true, pending: 0, flush_lag_seconds: 0, limits_reached: [] };
const webhook = { outbox_up: true, pending: 0, oldest_pending_seconds: 0, given_up: 9, given_up_kept: 0 };

test("the header says how the deployment is doing", () => {
  const limit = { group: "blog", limit: "visitors", at: "2027-03-01T03:00:00Z" };
  for (const [status, pills, alert] of [
    [null, "bad Service is down", /^$/],
    [{}, "", /^$/],
    [{ counters, webhook }, "good All visits stored,good No events pending", /^$/],
    [{ counters, webhook, table_up: false }, "bad DynamoDB is down", /^$/],
    [{ task_lag_seconds: 120 }, "", /work is behind/],
    [{ counters: { ...counters, cache_up: false } }, "bad Redis is down", /^$/],
    [{ counters: { ...counters, pending: 2, flush_lag_seconds: 120 } }, "warn Flush lag 120 s · 2 pending", /^$/],
    [{ counters: { ...counters, limits_reached: [limit] } }, "good All visits stored", /“blog”.*VISITORS_PER_DAY/],
    [{ counters: { ...counters, migrating: true } }, "good All visits stored", /migrated/],
    [{ webhook: { ...webhook, outbox_up: false } }, "warn Pending events unknown", /^$/],
    [{ webhook: { ...webhook, pending: 1, given_up_kept: 3 } }, "good 1 event pending · 0 s", /never took 3 events/],
    [
      { webhook: { ...webhook, pending: 5000, more_pending: true, oldest_pending_seconds: 600 } },
      "warn Over 5,000 events pending · 600 s", /^$/,
    ],
  ]) {
    const signs = health(status && { table_up: true, ...status });
    assert.equal(signs.pills.map(({ tone, text }) => `${tone} ${text}`).join(), pills);
    assert.match(signs.alerts.map(({ text }) => text).join(), alert);
  }
});
