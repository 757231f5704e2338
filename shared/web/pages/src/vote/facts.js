// @ts-check
// Everything that the page knows, and how each event changes it. These functions are pure: session.js calls them, and
// screen.js derives from their result all that is shown.

/** @import { Ballot, BestTime, Poll } from "../common/types.js" */
/** @import { Answer } from "./answers.js" */
import { hasEnded, listHasRoom } from "../common/figures.js";
import { answerOf, changes, differs, fulfils, mergeMarks, sameChoices } from "./answers.js";
import { including, isHeld, isSeated, isWaiting, moved, refusedWith, roomFor } from "./tallies.js";

/** The ETag of a voter who has never had a ballot. */
export const NEVER_CAME = '"none"';

/**
 * What the service has said of the voter.
 * @typedef {object} Entry
 * @property {Ballot | null} ballot
 * @property {string | null} tag Its ETag, or null if it has not been read.
 * @property {string} [ended] How the last ballot ended: withdrawn, released, expired, revoked or erased.
 */

/**
 * The parts of the answer that the voter has touched and not yet stored. The others follow the ballot.
 * @typedef {object} Draft
 * @property {string} poll The created_at of the poll that it was made for.
 * @property {Partial<Answer>} edits
 * @property {string[]} base The ballot's choices at the time.
 */

/**
 * The voter's last write.
 * @typedef {object} Attempt
 * @property {string} poll The created_at of the poll that it is for.
 * @property {Answer | null} wanted What it would store, or null for a withdrawal.
 * @property {Entry} before The entry that it would replace. The service applies it to no other.
 * @property {"sending" | "unknown" | "lost" | "refused" | "done"} phase It is unknown when no try got an answer, and
 *   lost once a read has then shown that it changed nothing.
 * @property {boolean} [inDoubt] Whether a try went unanswered, and so may have been stored.
 * @property {boolean} [throttled] Whether the last try was told to come back later.
 * @property {string} [code] The refusal's.
 * @property {boolean} [checked] Whether the poll has been read since the refusal.
 */

/**
 * @typedef {object} Knowledge
 * @property {Poll | null} poll As last read, and then brought up to date with the voter's own ballot.
 * @property {BestTime[] | null} best Null until they have been read.
 * @property {boolean} bestFault Whether their last read failed.
 * @property {"link" | "guest" | null} pass The kind of token that the page holds.
 * @property {"expired" | "wrongLink" | null} linkFault Why the service has turned the token down.
 * @property {boolean} guestLimit Whether the service has refused a guest token for this network.
 * @property {boolean} forgetful Whether the browser cannot keep a guest token.
 * @property {"missing" | "denied" | "offline" | "busy" | null} readFault Why the last read failed.
 * @property {boolean} awaited Whether the page has seen the poll before its opening.
 * @property {Draft | null} draft
 * @property {boolean} pressed Whether the voter has tried to send the draft as it is now.
 * @property {Attempt | null} attempt
 * @property {"promoted" | "promotedToHold" | "edited" | "withdrawn" | "gone" | "replaced" | null} news A change that
 *   was not made on this page.
 */

/** @typedef {Entry & Knowledge} Facts */

/** @type {Entry} */
const NOT_READ = { ballot: null, tag: null, ended: undefined };

/** @type {Facts} */
export const NOTHING_KNOWN = {
  ...NOT_READ, poll: null, best: null, bestFault: false, pass: null, linkFault: null, guestLimit: false,
  forgetful: false, readFault: null, awaited: false, draft: null, pressed: false, attempt: null, news: null,
};

/** Whether the voter may not come back to the poll. @param {Entry} entry */
export const isBarred = ({ ended }) => ended === "revoked" || ended === "erased";

/** Whether a write may or may not have been stored. @param {Attempt | null} attempt */
export const isPending = (attempt) => attempt?.phase === "sending" || attempt?.phase === "unknown";

/**
 * Whether the reason for a refusal is still there.
 * @param {Attempt} attempt
 * @param {Poll} poll
 */
export function stillRefused({ code, wanted, before: { ballot } }, poll) {
  switch (code) {
    case "poll_full":
      return (poll.status === "full" || hasEnded(poll)) && (Boolean(ballot) || !listHasRoom(poll));
    case "poll_closed":
      return poll.status === "closed";
    case "poll_not_open":
      return poll.status === "scheduled";
    case "option_full":
    case "not_enough_seats":
      return Boolean(wanted && roomFor(poll, wanted.choices, ballot) < wanted.seats);
    default:
      return true;
  }
}

/**
 * The voter has changed a part of the answer on screen, perhaps while a write is under way.
 * @type {(facts: Facts, change: Partial<Answer>) => Facts}
 */
export function afterEdit(facts, change) {
  const { poll, ballot, attempt, draft } = facts;
  if (!poll) return facts;
  const base = draft?.base ?? answerOf(ballot).choices;
  return {
    ...facts,
    draft: { poll: poll.created_at, edits: { ...draft?.edits, ...change }, base },
    pressed: false,
    attempt: isPending(attempt) ? attempt : null,
    news: null,
  };
}

/**
 * A write has been sent, or sent again, or has gone unanswered for the last time.
 * @type {(facts: Facts, attempt: Attempt) => Facts}
 */
export const afterSend = (facts, attempt) => ({ ...facts, attempt, news: null, pressed: false });

/**
 * A write is known to be stored. What the voter has edited since it was sent stays in the draft.
 * @type {(facts: Facts, attempt: Attempt, entry: Entry) => Facts}
 */
function stored(facts, attempt, entry) {
  const { draft } = facts;
  const later = draft && attempt.wanted && differs(attempt.wanted, draft.edits)
    ? { ...draft, edits: changes(attempt.wanted, draft.edits), base: answerOf(entry.ballot).choices }
    : null;
  return { ...facts, ...entry, draft: later, guestLimit: false, attempt: { ...attempt, phase: "done" } };
}

/**
 * A write has been answered with the entry that it left.
 * @type {(facts: Facts, attempt: Attempt, entry: Entry) => Facts}
 */
export function afterWrite(facts, attempt, entry) {
  // A withdrawal succeeds also when the ballot has ended in another way, and then that is what the voter must hear.
  if (!entry.ballot && entry.ended !== "withdrawn") return afterEntry({ ...facts, attempt: null }, entry);
  const poll = facts.poll && moved(facts.poll, facts.ballot, entry.ballot);
  return { ...stored(facts, attempt, entry), poll, best: null };
}

/** @type {(facts: Facts, attempt: Attempt, code: string) => Facts} */
export const afterRefusal = (facts, attempt, code) => ({
  ...facts,
  poll: facts.poll && refusedWith(facts.poll, code, facts.ballot),
  attempt: { ...attempt, phase: "refused", code },
});

/**
 * The poll has been read, later than any write of this page, and the voter's entry too if it is given.
 * @type {(facts: Facts, poll: Poll, entry?: Entry) => Facts}
 */
export function afterRead(facts, poll, entry) {
  /** @type {<Part extends {poll: string}>(part: Part | null) => Part | null} */
  const ifMeant = (part) => (part?.poll === poll.created_at ? part : null);
  const attempt = ifMeant(facts.attempt);
  const isOver = attempt?.phase === "refused" && !stillRefused(attempt, poll);
  /** @type {Facts} */
  let read = {
    ...facts,
    poll,
    readFault: null,
    awaited: facts.awaited || poll.status === "scheduled",
    draft: ifMeant(facts.draft),
    attempt: attempt && !isOver ? { ...attempt, checked: attempt.phase === "refused" } : null,
  };
  if (facts.poll && facts.poll.created_at !== poll.created_at) {
    read = { ...read, ...NOT_READ, best: null, pressed: false, news: "replaced" };
  }
  if (entry) read = afterEntry(read, entry);
  return { ...read, poll: including(poll, read.ballot) };
}

/**
 * The voter's entry has been read, later than any write of this page. Only this settles a write that is in doubt.
 * @type {(facts: Facts, entry: Entry) => Facts}
 */
export function afterEntry(facts, entry) {
  const { attempt, draft } = facts;
  const open = attempt && attempt.phase !== "done" ? attempt : null;
  if (open && (open.wanted ? fulfils(entry.ballot, open.wanted) : entry.ended === "withdrawn")) {
    return stored(facts, open, entry);
  }
  const { choices } = answerOf(entry.ballot);
  // After a reload, all that the page remembers of the entry is in its attempt and its draft.
  const known = facts.tag === null ? open?.before : facts;
  const hasMoved = known
    ? (known.tag ?? NEVER_CAME) !== entry.tag && (open || !looksAlike(known, entry))
    : draft && !sameChoices(draft.base, choices);
  if (!hasMoved) {
    return { ...facts, ...entry, attempt: attempt?.phase === "unknown" ? { ...attempt, phase: "lost" } : attempt };
  }

  // A vote that was sent has been overtaken by the later act. Marks are many, so they are merged and kept.
  const kept = draft && (facts.poll?.schedule || !open) ? { ...draft, base: choices } : null;
  if (kept && draft?.edits.choices && facts.poll?.schedule && entry.ballot) {
    kept.edits = { ...draft.edits, choices: mergeMarks(draft.base, draft.edits.choices, choices) };
  }
  const news = newsOf(known?.ballot ?? null, entry, Boolean(draft || open));
  return { ...facts, ...entry, draft: kept, attempt: null, news };
}

/** A tag also moves with what is no news, such as the arrival of a code. @type {(a: Entry, b: Entry) => boolean} */
const looksAlike = (a, b) =>
  a.ended === b.ended && a.ballot?.id === b.ballot?.id && a.ballot?.state === b.ballot?.state &&
  !differs(answerOf(a.ballot), answerOf(b.ballot));

/** @type {(from: Ballot | null, to: Entry, isAnswering: boolean) => Facts["news"]} */
function newsOf(from, { ballot, ended }, isAnswering) {
  if (!from && !isAnswering) return null;
  // The other endings are told for as long as they hold, and not only as news.
  if (!ballot) return ended === "withdrawn" ? "withdrawn" : from && !ended ? "gone" : null;
  if (from?.id !== ballot.id) return "edited";
  if (isWaiting(from) && !isWaiting(ballot)) return isHeld(ballot) ? "promotedToHold" : "promoted";
  // A confirmation is told for as long as the seat lasts.
  return isHeld(from) && isSeated(ballot) ? null : "edited";
}

/**
 * A write has found another ballot than it expected. If it would still undo nothing that the voter did elsewhere, this
 * is what to write in its place. Otherwise it is undefined.
 * @param {Attempt} attempt
 * @param {Attempt | null} earlier The write before it, if that went unanswered.
 * @param {Ballot | null} found
 * @returns {Answer | null | undefined}
 */
export function rewritten({ wanted, before, inDoubt }, earlier, found) {
  if (!found || inDoubt) return undefined;
  if (earlier && fulfils(found, earlier.wanted)) return wanted;
  if (!wanted || found.id !== before.ballot?.id || found.state !== before.ballot.state) return undefined;
  const [mine, theirs] = [wanted, answerOf(found)].map((answer) => changes(answerOf(before.ballot), answer));
  const parts = Object.keys(mine);
  return parts.length && parts.every((part) => !(part in theirs)) ? { ...answerOf(found), ...mine } : undefined;
}
