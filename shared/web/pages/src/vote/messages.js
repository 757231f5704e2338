// @ts-check
// What the page says beside its buttons. Each sentence is said only while the facts bear it out.

/** @import { Ballot, Poll } from "../common/types.js" */
/** @import { Words } from "../common/english.js" */
/** @import { Attempt, Facts } from "./facts.js" */
import { hasEnded, isLocked, listHasRoom, seatsLeft } from "../common/figures.js";
import { isPending, stillRefused } from "./facts.js";
import { isHeld, isSeated, isWaiting } from "./tallies.js";

/** @typedef {{text: string, tone: "plain" | "good" | "warn" | "bad"}} Message */

/** @type {(tone: Message["tone"], ...sentences: (string | false | null | undefined)[]) => Message} */
export const message = (tone, ...sentences) => ({ tone, text: sentences.filter(Boolean).join(" ") });
const SILENCE = message("plain");

/** @param {Poll} poll */
export const isFinal = (poll) => Boolean(poll.final || poll.codes);

/** @type {(facts: Facts, poll: Poll) => boolean} */
export const isAdmitted = ({ pass, linkFault }, poll) => !linkFault && Boolean(pass || poll.guests);

/**
 * What one should know before taking a seat.
 * @type {(facts: Facts, poll: Poll, words: Words) => string}
 */
export function smallPrint({ ballot }, poll, words) {
  if (poll.hold_seconds && !isSeated(ballot)) return words.holdAhead(poll.hold_seconds, isFinal(poll));
  return isFinal(poll) ? words.finalAhead : "";
}

/**
 * Says why the voter cannot simply take part, if that is so.
 * @type {(facts: Facts, poll: Poll, joinsList: boolean, words: Words) => Message}
 */
export function notice(facts, poll, joinsList, words) {
  const { ballot, ended, linkFault, attempt } = facts;
  if (linkFault) return message("bad", `${words[linkFault].title}.`, words[linkFault].text);
  if (ended === "revoked") return message("bad", words.refused.voter_revoked, poll.codes && words.codeGone);
  if (ended === "erased") return message("bad", words.refused.voter_erased);
  if (facts.guestLimit && !attempt && !facts.pass) return message("bad", words.refused.guest_limit);
  if (poll.chosen) return message("plain", words.settled);
  if (ballot) return message("plain", withBallot(ballot, poll, words));
  // While a write is in doubt, the seat that filled the poll may be this voter's own.
  if (isPending(attempt)) return SILENCE;
  return message("plain", withoutBallot(facts, poll, joinsList, words));
}

/** @type {(ballot: Ballot, poll: Poll, words: Words) => string} */
function withBallot(ballot, poll, words) {
  if (isHeld(ballot)) return "";
  const closed = poll.status === "closed";
  if (isWaiting(ballot)) return closed ? words.closedWaiting : "";
  if (hasEnded(poll)) return closed ? words.closedSeated : words.fullSeated;
  return isFinal(poll) ? words.finalSeated : isLocked(poll) ? words.lockedSeated : "";
}

/** @type {(facts: Facts, poll: Poll, joinsList: boolean, words: Words) => string} */
function withoutBallot(facts, poll, joinsList, words) {
  if (hasEnded(poll)) return poll.status === "closed" ? words.closed : words.full;
  if (poll.status === "full" && poll.waitlist && !listHasRoom(poll)) return words.listFull;
  if (!isAdmitted(facts, poll)) return words.viewOnly;
  if (poll.status === "full") return poll.waitlist ? words.listOpen : words.fullForNow;
  if (seatsLeft(poll)) return "";
  return joinsList ? words.optionsFullList : words.optionsFull;
}

/**
 * Says what became of the voter's last write or of their ballot, for as long as that is still so.
 * @param {Facts} facts
 * @param {Poll} poll
 * @param {{editable: boolean, unsent: boolean, hold: {over: boolean} | null}} screen
 * @param {Words} words
 * @returns {Message}
 */
export function outcome(facts, poll, { editable, unsent, hold }, words) {
  const { attempt, ballot, news, ended } = facts;
  if (hold?.over && !isPending(attempt)) return SILENCE;
  const told = attempt && ofAttempt(facts, attempt, poll, unsent, words);
  if (told) return told;
  const reminder = unsent && words.unsaved;
  if (news === "promoted" || news === "promotedToHold") return message("good", words.news[news], reminder);
  if (news) return message("warn", words.news[news], unsent && news === "edited" && words.checkFirst);
  if (ended === "expired" || ended === "released") return message("warn", words.endings[ended]);
  // A buyer who left to pay often comes back to a page that has been loaded afresh.
  if (poll.hold_seconds && isSeated(ballot)) return message("good", words.confirmed, reminder);
  if (unsent && (ballot || poll.schedule)) return message("plain", words.unsaved);
  // Over a grid this line is always there, so that the first mark does not push the bar over the row just marked.
  return editable && poll.schedule ? message("plain", ballot ? words.allSaved : words.nothingPicked) : SILENCE;
}

/** @type {(facts: Facts, attempt: Attempt, poll: Poll, unsent: boolean, words: Words) => Message | null} */
function ofAttempt({ ballot, linkFault }, attempt, poll, unsent, words) {
  const unchanged = ballot ? `${words.lost} ${words.kept}` : words.lostNoSeat;
  switch (attempt.phase) {
    case "sending":
      if (attempt.throttled) return message("warn", words.queueing);
      return attempt.inDoubt ? message("warn", words.retrying) : message("plain", words.sending);
    case "unknown":
      return message("warn", words.unknown, !linkFault && words.willTell);
    case "lost":
      return message("bad", unchanged);
    case "refused":
      if (attempt.checked && !stillRefused(attempt, poll)) return null;
      return message("bad", refusal(attempt, poll, words), attempt.inDoubt ? unchanged : ballot && words.kept);
    case "done":
      return unsent ? null : message("good", success(attempt, ballot, words));
  }
}

/** @type {(attempt: Attempt, poll: Poll, words: Words) => string} */
function refusal({ code = "", before }, poll, words) {
  if (code === "poll_full" && before.ballot) {
    if (!isSeated(before.ballot) || poll.when_full !== "close") return words.refused.not_enough_seats;
    return hasEnded(poll) ? words.tooLateToChange : words.lockedSeated;
  }
  if (code === "poll_full" && poll.waitlist) return words.listJustFilled;
  return /** @type {Record<string, string>} */ (words.refused)[code] ?? words.failed;
}

/** @type {(attempt: Attempt, ballot: Ballot | null, words: Words) => string} */
function success({ before }, ballot, words) {
  if (!ballot) return isWaiting(before.ballot) ? words.leftList : words.withdrawn;
  if (before.ballot) return words.changed;
  // The hold's own countdown says that it has been taken.
  if (isHeld(ballot)) return "";
  return isWaiting(ballot) ? words.joinedList : words.seated(ballot.seats ?? 1);
}
