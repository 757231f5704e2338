// @ts-check
// A backend's side of Headcount, for Node 20 or later. ../README.md says how to run it.
import { createHmac, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {{id: string, voter: string, state: "seated" | "waiting", position?: number}} Ballot */
/** @typedef {{type: string, data: {poll: string, ballot: Ballot, sequence: number}}} BallotEvent */

/** @param {string} name */
function setting(name) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}

const base = setting("HEADCOUNT_URL");
const apiKey = setting("HEADCOUNT_API_KEY");
const voterSecret = setting("HEADCOUNT_VOTER_SECRET");
const webhookKey = Buffer.from(setting("HEADCOUNT_WEBHOOK_SECRET").replace(/^whsec_/, ""), "base64");

/** The request may or may not have taken effect. Sending it again later is safe. */
class OutcomeUnknown extends Error {}

/**
 * Sends a request until it gets a definite answer. A timeout, a 429 and a 5xx are not one.
 * @param {string} method
 * @param {string} path
 * @param {{token?: string, body?: object, headers?: Record<string, string>}} [options]
 */
async function send(method, path, { token = apiKey, body, headers } = {}) {
  for (let attempt = 1; attempt <= 6; attempt++) {
    try {
      const reply = await fetch(base + path, {
        method,
        headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...headers },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(30_000),
      });
      const text = await reply.text();
      if (reply.status !== 429 && reply.status < 500) return { status: reply.status, text };
    } catch (error) {
      console.error(`${method} ${path}: ${error}`);
    }
    await sleep(Math.random() * 300 * attempt);
  }
  throw new OutcomeUnknown(`${method} ${path} got no definite answer`);
}

/**
 * Counts one visit, and returns the total. Every attempt carries the same key, so the visit counts once.
 * @param {string} group
 * @param {string} key
 * @returns {Promise<number>}
 */
async function count(group, key) {
  const path = `/v1/counters/${group}/visits?${new URLSearchParams({ key })}`;
  const { status, text } = await send("POST", path, { headers: { "Idempotency-Key": randomUUID() } });
  if (status !== 200) throw new Error(text);
  return JSON.parse(text).total;
}

/**
 * Signs a token with which one voter can take part in one poll for an hour.
 * @param {string} voter
 * @param {string} poll
 */
function voterToken(voter, poll) {
  const claims = { sub: voter, poll, exp: Math.floor(Date.now() / 1000) + 3600 };
  const signed = [{ alg: "HS256", typ: "JWT" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${createHmac("sha256", voterSecret).update(signed).digest("base64url")}`;
}

/** @type {Record<string, string>} */
const refusals = {
  poll_not_open: "It has not opened yet.",
  poll_closed: "It has closed.",
  poll_full: "Every seat is taken.",
  option_full: "That option is sold out.",
  ballot_final: "Your choice cannot be changed.",
  voter_revoked: "You cannot take part.",
};

/**
 * Casts a ballot, and returns what to tell the voter.
 * @param {string} token
 * @param {string} poll
 * @param {string[]} choices
 */
async function cast(token, poll, choices) {
  try {
    const { status, text } = await send("PUT", `/v1/polls/${poll}/ballot`, { token, body: { choices } });
    if (status === 409) return refusals[JSON.parse(text).code] ?? "Your ballot was refused.";
    // Any other 4xx is a mistake of this program's, such as an expired token or an unknown option.
    if (status >= 400) throw new Error(text);
    /** @type {Ballot} */
    const ballot = JSON.parse(text);
    return ballot.state === "waiting" ? `You are number ${ballot.position} in line.` : "You have a seat.";
  } catch (error) {
    // The voter may have a seat, so this must never read as a no.
    if (error instanceof OutcomeUnknown) return "We could not confirm it. Please try again.";
    throw error;
  }
}

/**
 * Checks that Headcount sent these very bytes within the last five minutes. Do this before parsing them.
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {Buffer} body
 */
function isGenuine(headers, body) {
  const timestamp = headers["webhook-timestamp"];
  const recent = Math.abs(Date.now() / 1000 - Number(timestamp)) <= 300;
  const mac = createHmac("sha256", webhookKey).update(`${headers["webhook-id"]}.${timestamp}.`).update(body);
  const want = Buffer.from(`v1,${mac.digest("base64")}`);
  // There are two signatures while the secret is being rotated.
  const signatures = String(headers["webhook-signature"]).split(" ").map((signature) => Buffer.from(signature));
  return recent && signatures.some((got) => got.length === want.length && timingSafeEqual(got, want));
}

// The rest runs a drop with one seat and one place in line.
const poll = `drop-${randomUUID()}`;

// Events can come twice, and in any order, so keep the one with the highest sequence for each ballot. A real backend
// stores it before it answers.
/** @type {Map<string, BallotEvent>} */
const latest = new Map();
const endpoint = createServer(async (request, response) => {
  const body = await buffer(request).catch(() => Buffer.alloc(0));
  if (!isGenuine(request.headers, body)) return void response.writeHead(401).end();
  /** @type {BallotEvent} */
  const event = JSON.parse(body.toString());
  const known = latest.get(event.data.ballot.id);
  if (event.data.poll === poll && (!known || known.data.sequence < event.data.sequence)) {
    latest.set(event.data.ballot.id, event);
  }
  response.writeHead(204).end();
});
await once(endpoint.listen(Number(process.env.WEBHOOK_PORT ?? 9000), "127.0.0.1"), "listening");

console.log(`visits: ${await count("shop", "/drops/c++ & café")}`);

const options = [{ id: "tote", label: "A tote bag" }];
const created = await send("PUT", `/v1/polls/${poll}`, {
  body: { title: "One bag", capacity: 1, waitlist: 1, notify: true, options },
});
if (created.status >= 400) throw new Error(created.text);
for (const voter of ["voter-1", "voter-2", "voter-3"]) {
  console.log(`${voter}: ${await cast(voterToken(voter, poll), poll, ["tote"])}`);
}

while (latest.size < 2) await sleep(100);
const heard = [...latest.values()].map((event) => `event: ${event.data.ballot.voter} ${event.type}`);
console.log(heard.sort().join("\n"));
endpoint.close();
