// What the header says about the deployment, derived from its status as last read.

import type { Schemas, Sign, Status } from "./kit/index.ts";
import { count, words } from "./kit/text.ts";

// Flushes run every 30 seconds and deliveries more often, so whatever is this old has missed several.
const LATE_SECONDS = 120;

const LIMITS: Record<Schemas["LimitReached"]["limit"], string> = {
  new_keys: "its limit of new keys, so visits to further ones were not counted (HEADCOUNT_NEW_KEYS_PER_DAY)",
  visitors: "its limit of remembered visitors, so repeat visits counted (HEADCOUNT_VISITORS_PER_DAY)",
  cold_reads: "its limit of table reads, so some anonymous calls got 429 (HEADCOUNT_COLD_READS_PER_MINUTE)",
};

/** Whether the service and its stores answer. The status is null if it could not be read. */
export const isWell = (status?: Status | null) => Boolean(status?.table_up && status.counters?.cache_up !== false);

/** Pills are always in the header, and alerts are for what somebody should act on. */
export function health(status?: Status | null): { pills: Sign[]; alerts: Sign[] } {
  if (!status) return { pills: status === null ? [{ text: "Service is down", tone: "bad" }] : [], alerts: [] };
  const { counters, webhook, table_up: tableUp, key } = status;
  const alerts = (counters?.limits_reached ?? []).map(({ group, limit, at }): Sign =>
    ({ text: `On ${words.moment(at)}, the group “${group}” reached ${LIMITS[limit]}.`, tone: "warn" }));
  if (counters?.migrating) {
    alerts.push({ text: "Site totals and rankings by period wait for older counters to be migrated.", tone: "warn" });
  }
  if (status.task_lag_seconds >= LATE_SECONDS) {
    alerts.push({ text: "Scheduled work is behind, so the seats of expired holds come free late.", tone: "warn" });
  }
  if (webhook?.given_up_kept) {
    const link = key ? undefined : { text: "Resend or discard them.", href: "#view=events" };
    alerts.push({ text: `The webhook never took ${count(webhook.given_up_kept, "event")}.`, tone: "bad", link });
  }
  const pills: Sign[] = [];
  if (!tableUp) pills.push({ text: "DynamoDB is down", tone: "bad" });
  if (counters && !counters.cache_up) pills.push({ text: "Redis is down", tone: "bad" });
  if (tableUp && counters?.cache_up) pills.push(flushSign(counters));
  if (tableUp && webhook) pills.push(webhookSign(webhook));
  return { pills, alerts };
}

function flushSign({ pending, flush_lag_seconds: lag }: Schemas["CounterStatus"]): Sign {
  if (!pending) return { text: "All visits stored", tone: "good" };
  const text = `Flush lag ${words.number(Math.round(lag))} s · ${words.number(pending)} pending`;
  return { text, tone: lag < LATE_SECONDS ? "good" : "warn" };
}

function webhookSign(webhook: Schemas["WebhookStatus"]): Sign {
  const { outbox_up: up, pending, more_pending: more, oldest_pending_seconds: age } = webhook;
  if (!up) return { text: "Pending events unknown", tone: "warn" };
  if (!pending) return { text: "No events pending", tone: "good" };
  const text = `${more ? "Over " : ""}${count(pending, "event")} pending · ${words.number(Math.round(age))} s`;
  return { text, tone: age < LATE_SECONDS ? "good" : "warn" };
}
