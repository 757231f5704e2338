import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Ballot, type BallotEvent, type BallotResult, type CastResult, type ConfirmResult, type Group,
  Headcount, HeadcountError, signVoterToken, verifyEvent,
} from "headcount-client";

const setting = (name: string) => process.env[name] ?? "";
const url = setting("HEADCOUNT_URL");
const apiKey = setting("HEADCOUNT_API_KEY");

const latest = new Map<string, BallotEvent>();
const endpoint = createServer(async (request, response) => {
  const event = verifyEvent(setting("HEADCOUNT_WEBHOOK_SECRET"), request.headers, await buffer(request));
  if (event && event.data.sequence > (latest.get(event.data.ballot.id)?.data.sequence ?? 0)) {
    latest.set(event.data.ballot.id, event);
  }
  response.writeHead(event ? 204 : 401).end();
});
await once(endpoint.listen(Number(setting("WEBHOOK_PORT")), "127.0.0.1"), "listening");

const headcount = new Headcount({ url, apiKey, budgetMs: 60_000 });
const shop = headcount.group("shop");
const visit = await shop.count("/drops/c++ & café", { by: 3, device: "mobile" });
console.log(`count: ${visit.outcome} ${visit.outcome === "counted" ? visit.counter.mobile : ""}`);

const keys = Array.from({ length: 600 }, (_, i) => `/${"글".repeat(i % 2 ? 100 : 0)}${i}`);
const batcher = shop.gather();
for (const key of [...keys, "/0", "/0"]) batcher.add(key);
await batcher.close(60_000);
const read = await shop.read(keys);
const counters = read.outcome === "ok" ? read.counters.filter((counter, i) => counter.key === keys[i]) : [];
console.log(`read: ${read.outcome} ${counters.length} counters, ${counters.reduce((n, c) => n + c.total, 0)} visits`);

const frozen = new Headcount({ url: setting("FROZEN_URL"), apiKey }).group("shop");
console.log(`count on a frozen service: ${(await frozen.count("/")).outcome}`);
console.log(`read on a frozen service: ${(await frozen.read(["/"])).outcome}`);
const stranger = new Headcount({ url, apiKey: "wrong" });
await stranger.poll("sale").cast("eve").catch((error: unknown) => {
  console.log(`wrong key: ${error instanceof HeadcountError ? error.problem?.code : String(error)}`);
});

/** Visits so many counters, and adds up the visits that it is told are lost. Its listener fails each time. */
async function lose(group: Group, counters: number, patienceMs: number): Promise<number> {
  let lost = 0;
  const onLoss = (visits: number) => {
    lost += visits;
    throw new Error("the listener failed");
  };
  const doomed = group.gather({ onLoss });
  for (let i = 0; i < counters; i++) doomed.add(`/${i}`);
  return (await doomed.close(patienceMs)) ? 0 : lost;
}
console.log(`lost by a batcher with a wrong key: ${await lose(stranger.group("shop"), 600, 60_000)}`);
console.log(`lost by a batcher on a frozen service: ${await lose(frozen, 250_000, 1000)}`);

function show(what: string, result: CastResult | ConfirmResult | BallotResult): Ballot | undefined {
  const ballot = "ballot" in result ? result.ballot : undefined;
  console.log([`${what}:`, result.outcome, ballot?.seats, ballot?.code].filter(Boolean).join(" "));
  return ballot;
}

const tagOf = (result: CastResult | BallotResult) => ("etag" in result ? result.etag : "missing");

const sale = headcount.poll("sale");
const ann = show("ann", await sale.cast("ann", { seats: 2 }))?.id ?? "";
const waiting = await sale.cast("bob", { seats: 2 });
const bob = show("bob", waiting)?.id ?? "";
show("cy", await sale.cast("cy", { seats: 2 }));
show("dee", await sale.cast("dee"));
console.log(`release ann: ${(await sale.release("ann", ann)).outcome}`);
show("confirm ann", await sale.confirm("ann", ann));
show("read ann", await sale.ballot("ann"));
show("bob, as he last saw it", await sale.cast("bob", { seats: 1, ifMatch: tagOf(waiting) }));
show("confirm bob, as he last saw it", await sale.confirm("bob", bob, tagOf(waiting)));
show("confirm bob", await sale.confirm("bob", bob, tagOf(await sale.ballot("bob"))));

const late = await headcount.poll("flash").cast("late");
if (late.outcome === "held") {
  await sleep(Date.parse(late.ballot.expires_at ?? "") + 10 - Date.now());
  show("confirm late", await headcount.poll("flash").confirm("late", late.ballot.id));
}

writeFileSync("token", signVoterToken(setting("HEADCOUNT_VOTER_SECRET"), "bob", "sale", new Date(Date.now() + 3600e3)));
const hasEnded = () => latest.get(ann)?.type === "ballot.released" && latest.get(bob)?.type === "ballot.seated";
while (latest.size < 3 || !hasEnded()) await sleep(50);
const heard = [...latest.values()].map(({ data: { ballot } }) => `event: ${ballot.voter} ${ballot.state}`);
console.log(heard.sort().join("\n"));
endpoint.close();
