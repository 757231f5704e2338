// @ts-check
// What the header says about the deployment, derived from its status as last read.

import { count, words } from "./text.js";

/** @import { Status } from "./types.js" */
/** @typedef {{ text: string, tone: "good" | "warn" | "bad" }} Sign */

// Flushes run every 30 seconds and deliveries more often, so whatever is this old has missed several.
const LATE_SECONDS = 120;

/** @type {Record<string, string>} */
const LIMITS = {
  new_keys: "its limit of new keys, so visits to further ones were not counted (HEADCOUNT_NEW_KEYS_PER_DAY)",
  visitors: "its limit of remembered visitors, so repeat visits counted (HEADCOUNT_VISITORS_PER_DAY)",
  cold_reads: "its limit of table reads, so some anonymous calls got 429 (HEADCOUNT_COLD_READS_PER_MINUTE)",
};

/**
 * Pills are always in the header, and alerts are for what somebody should act on.
 * @param {Status | null} status Null if the service did not answer.
 * @returns {{ pills: Sign[], alerts: Sign[] }}
 */
export function health(status) {
  if (!status) return { pills: [{ text: "Service is down", tone: "bad" }], alerts: [] };
  const { counters, webhook } = status;
  /** @type {Sign[]} */
  const alerts = (counters?.limits_reached ?? []).map(({ group, limit, at }) => ({
    text: `On ${words.moment(at)}, the group “${group}” reached ${LIMITS[limit] ?? `the limit ${limit}`}.`,
    tone: "warn",
  }));
  if (counters?.migrating) {
    alerts.push({ text: "Site totals and rankings by period wait for older counters to be migrated.", tone: "warn" });
  }
  if (webhook?.given_up) {
    const last = webhook.last_given_up_at ? `, last on ${words.moment(webhook.last_given_up_at)}` : "";
    alerts.push({ text: `The webhook never got ${count(webhook.given_up, "event")}${last}.`, tone: "bad" });
  }
  return { pills: [...(counters ? [flushSign(counters)] : []), ...(webhook ? [webhookSign(webhook)] : [])], alerts };
}

/** @type {(counters: NonNullable<Status["counters"]>) => Sign} */
function flushSign({ cache_up: up, pending, flush_lag_seconds: lag }) {
  if (!up) return { text: "Redis is down", tone: "bad" };
  if (!pending) return { text: "All visits stored", tone: "good" };
  const text = `Flush lag ${words.number(Math.round(lag))} s · ${words.number(pending)} pending`;
  return { text, tone: lag < LATE_SECONDS ? "good" : "warn" };
}

/** @type {(webhook: NonNullable<Status["webhook"]>) => Sign} */
function webhookSign({ outbox_up: up, pending, more_pending: more, oldest_pending_seconds: age }) {
  if (!up) return { text: "Pending events unknown", tone: "warn" };
  if (!pending) return { text: "No events pending", tone: "good" };
  const text = `${more ? "Over " : ""}${count(pending, "event")} pending · ${words.number(Math.round(age))} s`;
  return { text, tone: age < LATE_SECONDS ? "good" : "warn" };
}
