// @ts-check
// Everything that the page knows, and how each event changes it. These functions are pure: session.js calls them, and
// screen.js derives from their result all that is shown.

/** @import { Ballot, BestTime, Poll } from "../common/types.js" */
import { hasEnded, listHasRoom, roomIn } from "../common/figures.js";
import { including, isSeated, isWaiting, moved, refusedWith } from "./tallies.js";

/** @typedef {{choices: string[], name: string}} Answer */

/**
 * An answer that is on screen and not yet stored.
 * @typedef {Answer & {poll: string, base: string[]}} Draft `poll` is the identity of the poll that it was made for,
 *   and `base` is the ballot's choices at the time.
 */

/**
 * The voter's last write.
 * @typedef {object} Attempt
 * @property {Answer | null} wanted What it would store, or null for a withdrawal.
 * @property {Ballot | null} before The ballot that was shown when it began.
 * @property {"sending" | "unknown" | "lost" | "refused" | "done"} phase It is unknown when no try got an answer, and
 *   lost once a read has then shown that it changed nothing.
 * @property {boolean} [retried] Whether a try went unanswered.
 * @property {string} [code] The refusal's.
 * @property {boolean} [checked] Whether the poll has been read since the refusal.
 */

/**
 * @typedef {object} Facts
 * @property {Poll | null} poll As last read, and then brought up to date with the voter's own ballot.
 * @property {Ballot | null} ballot As last read or written.
 * @property {BestTime[] | null} best Null while they are being read.
 * @property {"link" | "guest" | null} pass The kind of token that the page holds.
 * @property {"expired" | "wrongLink" | null} linkFault Why the service has turned the token down.
 * @property {boolean} guestLimit Whether the service has refused a guest token for this network.
 * @property {boolean} forgetful Whether the browser cannot keep a guest token.
 * @property {"missing" | "denied" | "offline" | null} readFault Why the last read failed.
 * @property {boolean} awaited Whether the page has seen the poll before its opening.
 * @property {Draft | null} draft
 * @property {boolean} pressed Whether the voter has tried to send the draft as it is now.
 * @property {Attempt | null} attempt
 * @property {"promoted" | "edited" | "gone" | "replaced" | null} news A change that was not made on this page.
 */

/** @type {Facts} */
export const NOTHING_KNOWN = {
  poll: null, ballot: null, best: null, pass: null, linkFault: null, guestLimit: false,
  forgetful: false, readFault: null, awaited: false, draft: null, pressed: false, attempt: null, news: null,
};

/**
 * Tells a poll from one that was later made under the same id.
 * @param {Poll} poll
 */
export const identity = (poll) =>
  JSON.stringify([poll.created_at, poll.options?.map(({ id, label }) => [id, label]), poll.schedule]);

/** @type {(a: string[], b: string[]) => boolean} */
const sameChoices = (a, b) => a.length === b.length && new Set([...a, ...b]).size === a.length;

/** @type {(ballot: Ballot | null) => Answer} */
export const answerOf = (ballot) => ({ choices: ballot?.choices ?? [], name: ballot?.name ?? "" });

/**
 * Whether a ballot is what a write would leave. Any name will do for an answer that has none.
 * @param {Ballot | null} ballot
 * @param {Answer | null} wanted
 */
export function fulfils(ballot, wanted) {
  if (!ballot || !wanted) return !ballot && !wanted;
  const { choices, name } = answerOf(ballot);
  return sameChoices(choices, wanted.choices) && [name.trim(), ""].includes(wanted.name.trim());
}

/** @type {(a: Ballot | null, b: Ballot | null) => boolean} */
export const sameBallot = (a, b) => a?.id === b?.id && isWaiting(a) === isWaiting(b) && fulfils(a, b && answerOf(b));

/**
 * Whether the reason for a refusal is still there.
 * @param {Attempt} attempt
 * @param {Poll} poll
 */
export function stillRefused({ code, wanted, before }, poll) {
  switch (code) {
    case "poll_full":
      return (poll.status === "full" || hasEnded(poll)) && (Boolean(before) || !listHasRoom(poll));
    case "poll_closed":
      return poll.status === "closed";
    case "poll_not_open":
      return poll.status === "scheduled";
    case "option_full":
      return Boolean(poll.options?.some((option) => wanted?.choices.includes(option.id) && !roomIn(option)));
    default:
      return true;
  }
}

/**
 * The voter has changed the choices or the name on screen.
 * @param {Facts} facts
 * @param {Partial<Answer>} change
 * @returns {Facts}
 */
export function afterEdit(facts, change) {
  const { poll, ballot, attempt } = facts;
  if (!poll || attempt?.phase === "sending") return facts;
  const draft = facts.draft ?? { ...answerOf(ballot), poll: identity(poll), base: answerOf(ballot).choices };
  const openQuestion = attempt?.phase === "unknown" ? attempt : null;
  return { ...facts, draft: { ...draft, ...change }, pressed: false, attempt: openQuestion, news: null };
}

/**
 * A write has been sent, or sent again, or has gone unanswered for the last time.
 * @type {(facts: Facts, attempt: Attempt) => Facts}
 */
export const afterSend = (facts, attempt) => ({ ...facts, attempt, news: null, pressed: false });

/**
 * A write has been answered with the ballot that it left.
 * @param {Facts} facts
 * @param {Attempt} attempt
 * @param {Ballot | null} ballot
 * @returns {Facts}
 */
export function afterWrite(facts, attempt, ballot) {
  const poll = facts.poll && moved(facts.poll, facts.ballot, ballot);
  return { ...facts, poll, ballot, best: null, draft: null, guestLimit: false, attempt: { ...attempt, phase: "done" } };
}

/** @type {(facts: Facts, attempt: Attempt, code: string) => Facts} */
export const afterRefusal = (facts, attempt, code) => ({
  ...facts,
  poll: facts.poll && refusedWith(facts.poll, code, facts.ballot),
  attempt: { ...attempt, phase: "refused", code },
});

/**
 * The poll and the ballot have been read, later than any write of this page.
 * @param {Facts} facts
 * @param {Poll} poll
 * @param {Ballot | null} ballot
 * @returns {Facts}
 */
export function afterRead(facts, poll, ballot) {
  const read = { ...facts, poll: including(poll, ballot), ballot, readFault: null };
  read.awaited ||= poll.status === "scheduled";
  if (facts.poll && identity(facts.poll) !== identity(poll)) {
    return { ...read, best: null, draft: null, pressed: false, attempt: null, news: "replaced" };
  }
  const draft = facts.draft?.poll === identity(poll) ? facts.draft : null;
  const { attempt } = facts;

  const inDoubt = attempt && attempt.phase !== "done" && attempt.phase !== "sending";
  if (inDoubt && fulfils(ballot, attempt.wanted)) {
    const laterEdit = draft && ballot && !fulfils(ballot, draft) ? { ...draft, base: answerOf(ballot).choices } : null;
    return { ...read, draft: laterEdit, attempt: { ...attempt, phase: "done" } };
  }
  const draftIsBehind = draft && !sameChoices(draft.base, answerOf(ballot).choices);
  if (draftIsBehind || (facts.poll && !sameBallot(facts.ballot, ballot))) {
    const news = newsOf(facts.ballot, ballot, Boolean(draft));
    return { ...read, draft: draft && rebase(draft, poll, ballot), attempt: null, news };
  }
  return { ...read, draft, attempt: attempt && recheck(attempt, poll) };
}

/** @type {(attempt: Attempt, poll: Poll) => Attempt | null} */
function recheck(attempt, poll) {
  if (attempt.phase === "unknown") return { ...attempt, phase: "lost" };
  if (attempt.phase !== "refused") return attempt;
  return stillRefused(attempt, poll) ? { ...attempt, checked: true } : null;
}

/** @type {(from: Ballot | null, to: Ballot | null, hasDraft: boolean) => Facts["news"]} */
function newsOf(from, to, hasDraft) {
  if (!to) return "gone";
  if (isWaiting(from) && isSeated(to)) return "promoted";
  return from || hasDraft ? "edited" : null;
}

/**
 * Carries a draft over to a ballot that was changed elsewhere. An appointment keeps the slots that were added and
 * removed on either side. A vote's choices are limited, so there the draft stays as it is.
 * @type {(draft: Draft, poll: Poll, ballot: Ballot | null) => Draft}
 */
function rebase(draft, poll, ballot) {
  const { choices: stored, name } = answerOf(ballot);
  if (!poll.schedule || !ballot) return { ...draft, base: stored };
  const [base, mine] = [new Set(draft.base), new Set(draft.choices)];
  const added = draft.choices.filter((start) => !base.has(start));
  const kept = stored.filter((start) => mine.has(start) || !base.has(start));
  return { ...draft, choices: [...new Set([...kept, ...added])], name: draft.name || name, base: stored };
}
