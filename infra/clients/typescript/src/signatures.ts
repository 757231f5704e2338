import { createHmac } from "node:crypto";
import { Webhook, WebhookVerificationError } from "standardwebhooks";
import type { components } from "./api.js";

/** One change to a ballot. It can come more than once, always with the same id, and in any order. */
export type BallotEvent = components["schemas"]["Event"] & { id: string };

/** Makes the token with which a voter's browser handles their own ballot in one poll, or with "*" in every poll. */
export function signVoterToken(secret: string, voter: string, poll: string, expires: Date): string {
  if (Buffer.byteLength(secret) < 32) throw new RangeError("the voter secret is shorter than 32 bytes");
  const claims = { sub: voter, poll, exp: Math.floor(expires.getTime() / 1000) };
  const signed = [{ alg: "HS256", typ: "JWT" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

/**
 * Reads a request to the webhook. It gives undefined unless the secret signed it within five minutes of now. The body
 * must be as it arrived: in Express, give the route `express.raw({ type: "application/json" })`.
 */
export function verifyEvent(
  secret: string,
  headers: Headers | Record<string, string | string[] | undefined>,
  body: Uint8Array | string,
): BallotEvent | undefined {
  const entries = Symbol.iterator in headers ? [...(headers as Headers)] : Object.entries(headers);
  const all = Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), String(value)]));
  try {
    const event = new Webhook(secret).verify(Buffer.from(body), all) as components["schemas"]["Event"];
    return { ...event, id: all["webhook-id"] ?? "" };
  } catch (error) {
    if (error instanceof WebhookVerificationError) return undefined;
    throw error;
  }
}
