// @ts-check
// A failed call in the console's words. The API's details are written for programmers, and name its fields.

import { Refusal, Unknown } from "../common/api.js";
import { TOO_MANY_SLOTS } from "./definition.js";

/** @import { Finding } from "./types.js" */

/** The label of each field in the forms, by its name in the API. */
export const LABELS = {
  title: "Title",
  description: "Description",
  capacity: "Seats",
  id: "Id",
  max_choices: "Choices for each voter",
  opens_at: "Opens",
  closes_at: "Closes",
  when_full: "When the last seat is taken",
  waitlist: "Waiting list",
  guests: "Anyone with the link may take part",
  guests_per_address: "Guests from one address",
  public: "Anyone may see the results",
  show_names: "Show who can attend",
  final: "Ballots are final",
  codes: "Give each seated voter a code",
  record_refusals: "Record refusals",
  notify: "Send events to the webhook",
  from: "First day",
  to: "Last day",
  day_start: "Each day from",
  day_end: "Until",
  slot_minutes: "Slot, in minutes",
  duration_minutes: "Meeting, in minutes",
  time_zone: "Time zone",
};

/**
 * The refusals that the forms cannot foresee: a pattern of the code and detail, the field that it is about if there is
 * one, and what to say.
 * @type {[RegExp, string, string][]}
 */
const KNOWN = [
  [/^poll_exists/, "id", "That id is taken."],
  [/^key_exists/, "name", "Another key has that name."],
  [/^too_many_keys/, "", "There are 200 keys already. Revoke one first."],
  [/^capacity_below_taken/, "capacity", "More seats than that are taken by now, and nobody is removed."],
  [/^poll_(full|closed)/, "", "The poll has ended, so its seats and times can no longer change."],
  [/^poll_not_found/, "", "There is no such poll. It may have been deleted."],
  [/^forbidden/, "", "This key does not reach that."],
  [/^invalid_request.*webhook/i, "notify", "This deployment has no webhook."],
  [/^invalid_request.*more than \d+ slots/, "to", TOO_MANY_SLOTS],
  [/^invalid_request.*room for a meeting/, "duration_minutes", "No day has room for a meeting this long."],
];

// "from", "to" and "id" are ordinary words too, so they are never taken for fields.
const NAMES = Object.keys(LABELS).filter((name) => name.length > 4);
const API_NAME = new RegExp(`(?:body\\.(?:\\w+\\.)*)?\\b(${NAMES.join("|")})\\b`, "g");

/**
 * A failed call as a sentence. Any other error is a bug, and is thrown on.
 * @param {unknown} failure
 */
export function explain(failure) {
  if (failure instanceof Refusal) return known(failure)?.[2] ?? sentence(failure.message);
  if (failure instanceof Unknown) return sentence(failure.message);
  throw failure;
}

/**
 * A refusal of a form, at the field that it is about. The field is empty if it is about none.
 * @param {Refusal} refusal
 * @returns {Finding}
 */
export function atField(refusal) {
  const [, field, text] = known(refusal) ?? [];
  if (text) return { field: field ?? "", text };
  const detail = refusal.message.replace("; correct the request and send it again", "");
  const label = (/** @type {string} */ _, /** @type {keyof LABELS} */ name) => `“${LABELS[name]}”`;
  return { field: [...detail.matchAll(API_NAME)][0]?.[1] ?? "", text: sentence(detail.replace(API_NAME, label)) };
}

/** @param {Refusal} refusal */
const known = ({ code, message }) => KNOWN.find(([pattern]) => pattern.test(`${code} ${message}`));

const sentence = (/** @type {string} */ text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
