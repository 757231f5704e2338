// The console is in English only, and formats numbers and times as the voting page does.

import { Refusal, Unknown } from "../../common/api.js";
import { english } from "../../common/words.js";

export const words = english();

export const count = (number: number, noun: string) => `${words.number(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Joins the parts that are there. */
export const dotted = (...parts: (string | number | false | null | undefined)[]) => parts.filter(Boolean).join(" · ");

export const EXACT_IDS = "Ids are exact, so check the spelling and the letter case.";

/** The refusals whose detail is written for programmers, by code: what to say, and at which field of a form. */
const REFUSALS: Record<string, { text: string; field?: string }> = {
  poll_exists: { field: "id", text: "That id is taken." },
  key_exists: { field: "name", text: "Another key has that name." },
  capacity_below_taken: { field: "capacity", text: "More seats than that are taken by now, and nobody is removed." },
  code_given: { field: "code", text: "A voter has that code, so it stays theirs." },
  too_many_keys: { text: "There are 200 keys already. Revoke one first." },
  poll_full: { text: "The poll has ended by filling. More seats open it again." },
  poll_closed: { text: "The poll was closed by hand. Reopen it first." },
  poll_not_found: { text: "There is no such poll. It may have been deleted." },
  poll_replaced: { text: "The poll was deleted, and another was made with its id. That one is unchanged." },
  hold_expired: { text: "That hold has expired, and its seats are given back." },
  ballot_not_found: { text: "That ballot no longer holds a seat." },
  forbidden: { text: "This key lacks permission for that." },
};

const sentence = (text: string) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** A failed call as a sentence. Any other error is a bug, and is thrown on. */
export function explain(failure: unknown) {
  if (failure instanceof Refusal) return REFUSALS[failure.code]?.text ?? sentence(failure.message);
  if (failure instanceof Unknown) return sentence(failure.message);
  throw failure;
}

/** A refusal at the field that it is about. Forms name their fields as the API does. */
export const atField = (refusal: Refusal) =>
  ({ field: refusal.field ?? REFUSALS[refusal.code]?.field ?? "", text: explain(refusal) });
