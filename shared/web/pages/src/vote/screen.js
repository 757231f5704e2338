// @ts-check
// The one place that decides what the page says and offers. It is pure, and draw.js only copies its result.

/** @import { Poll } from "../common/types.js" */
/** @import { Words } from "../common/english.js" */
/** @import { Answer, Attempt, Facts } from "./facts.js" */
import { hasEnded, kindOf, listHasRoom, seatsLeft } from "../common/figures.js";
import { answerOf, fulfils, stillRefused } from "./facts.js";
import { at, isSeated, isWaiting } from "./tallies.js";

/** @typedef {{text: string, tone: "plain" | "good" | "warn" | "bad"}} Message */
/** @typedef {{label: string, enabled: boolean}} Button */
/** @typedef {ReturnType<typeof pollScreen>} PollScreen */
/** @typedef {{dead?: {title: string, text: string}, live?: PollScreen}} Screen With neither, the page is loading. */

/** @type {(tone: Message["tone"], ...sentences: (string | false | null | undefined)[]) => Message} */
const message = (tone, ...sentences) => ({ tone, text: sentences.filter(Boolean).join(" ") });
const SILENCE = message("plain");

/** @param {Poll} poll */
const isFinal = (poll) => Boolean(poll.final || poll.codes);

/**
 * @param {Facts} facts
 * @param {number} now The service's time.
 * @param {Words} words
 * @returns {Screen}
 */
export function derive(facts, now, words) {
  const { poll, readFault, linkFault } = facts;
  if (readFault === "denied" && !poll) return { dead: words[linkFault ?? "needsLink"] };
  // A public poll is denied only once it is gone. A link that stops working leaves what it showed, the receipt too.
  if (readFault === "missing" || (readFault === "denied" && !linkFault)) return { dead: words.missing };
  if (poll) return { live: pollScreen(facts, at(poll, now), now, words) };
  return readFault ? { dead: words.unreachable } : {};
}

/**
 * @param {Facts} facts
 * @param {Poll} poll
 * @param {number} now
 * @param {Words} words
 */
function pollScreen(facts, poll, now, words) {
  const { ballot, attempt } = facts;
  const [seated, waiting, kind] = [isSeated(ballot), isWaiting(ballot), kindOf(poll)];
  const editable = mayEdit(facts, poll);
  const draft = editable ? facts.draft : null;
  const answer = draft ?? answerOf(ballot);
  const unsent = Boolean(draft && (ballot ? !fulfils(ballot, draft) : draft.choices.length));
  const objection = objectionTo(answer, poll, words);
  const idle = attempt?.phase !== "sending";
  const running = poll.status !== "scheduled";
  const joinsList = !ballot && listHasRoom(poll);
  const asGuest = facts.pass === "guest" || (!facts.pass && Boolean(poll.guests));

  const castLabel = ballot ? words.change[kind] : joinsList ? words.joinList : words.cast[kind];
  const hasRoom = Boolean(ballot) || joinsList || seatsLeft(poll) > 0;
  const mayWithdraw = waiting ? isAdmitted(facts, poll) : seated && editable;
  const complaint = facts.pressed && editable && objection ? message("warn", objection) : null;
  const reminder = unsent && (ballot || poll.schedule) ? message("plain", words.unsaved) : SILENCE;
  return {
    poll,
    ballot,
    best: facts.best,
    answer,
    editable,
    unsent,
    /** Why the answer cannot be sent as it is. */
    objection,
    asksName: editable && Boolean(poll.show_names),
    /** On a full poll, one may wait for an option that is full too. */
    mayChooseFull: waiting ? poll.status === "full" : joinsList,
    /** @type {Button | null} */
    cast: editable && castLabel ? { label: castLabel, enabled: idle && running && hasRoom } : null,
    /** @type {Button | null} */
    withdraw: mayWithdraw
      ? { label: waiting ? words.leaveList : words.withdraw, enabled: idle && (running || waiting) }
      : null,
    question: waiting ? words.confirmLeave : words.confirmWithdraw,
    countdown: countdown(facts, poll, now, words),
    notice: notice(facts, poll, words),
    outcome: complaint ?? outcome(facts, poll, unsent, words) ?? reminder,
    offline: facts.readFault === "offline" ? words.offline : "",
    forgetful: asGuest && facts.forgetful && (editable || ballot) ? words.forgetful : "",
    smallPrint: editable && isFinal(poll) ? words.finalAhead : "",
    place: waiting && ballot?.position ? words.place(ballot.position) : "",
    /** Null while the voter has a seat and no code is free, and undefined if there is none to wait for. */
    code: seated && poll.codes ? (ballot?.code ?? null) : undefined,
    receiptHelp: asGuest ? (facts.forgetful ? "" : words.keepBrowser) : words.keepLink,
    /** In how many milliseconds the screen changes by the clock alone. */
    changesIn: changesIn(poll, now),
  };
}

/** @type {(facts: Facts, poll: Poll) => boolean} */
const isAdmitted = ({ pass, linkFault }, poll) => !linkFault && Boolean(pass || poll.guests);

/**
 * Whether the voter may choose, even if it is too early to send or there is no room for now.
 * @type {(facts: Facts, poll: Poll) => boolean}
 */
function mayEdit(facts, poll) {
  if (!isAdmitted(facts, poll) || poll.status === "closed") return false;
  if (isSeated(facts.ballot)) return !hasEnded(poll) && !isFinal(poll);
  return isWaiting(facts.ballot) || !hasEnded(poll) || listHasRoom(poll);
}

/** @type {(answer: Answer, poll: Poll, words: Words) => string} */
function objectionTo({ choices, name }, poll, words) {
  if (kindOf(poll) === "signup") return "";
  if (poll.show_names && !name.trim()) return words.nameFirst;
  if (!choices.length) return words.chooseFirst;
  return poll.max_choices && choices.length > poll.max_choices ? words.tooMany(poll.max_choices) : "";
}

/**
 * The countdown stays after the opening, so that the button does not move just as the voter presses it.
 * @type {(facts: Facts, poll: Poll, now: number, words: Words) => {text: string, time: string, over: boolean} | null}
 */
function countdown({ awaited, ballot }, poll, now, words) {
  if (!poll.opens_at) return null;
  const seconds = Math.max(Math.ceil((Date.parse(poll.opens_at) - now) / 1000), 0);
  if (poll.status === "scheduled") return { text: words.opensIn(seconds), time: poll.opens_at, over: false };
  const stillRacing = awaited && !ballot && poll.status === "open";
  return stillRacing ? { text: words.openNow, time: poll.opens_at, over: true } : null;
}

/** @type {(poll: Poll, now: number) => number} */
function changesIn(poll, now) {
  if (poll.status === "scheduled") return (Date.parse(poll.opens_at ?? "") - now) % 1000 || 1000;
  return poll.closes_at && poll.status !== "closed" ? Date.parse(poll.closes_at) - now : Infinity;
}

/**
 * Says why the voter cannot simply take part, if that is so.
 * @type {(facts: Facts, poll: Poll, words: Words) => Message}
 */
function notice(facts, poll, words) {
  const { ballot, linkFault, attempt } = facts;
  if (linkFault) return message("bad", `${words[linkFault].title}.`, words[linkFault].text);
  if (facts.guestLimit && !attempt && !facts.pass) return message("bad", words.refused.guest_limit);
  // While a write is in doubt, the seat that filled the poll may be this voter's own.
  if (!ballot && (attempt?.phase === "sending" || attempt?.phase === "unknown")) return SILENCE;
  return message("plain", standing(facts, poll, words));
}

/** @type {(facts: Facts, poll: Poll, words: Words) => string} */
function standing(facts, poll, words) {
  const closed = poll.status === "closed";
  if (poll.chosen) return words.settled;
  if (isWaiting(facts.ballot)) return closed ? words.closedWaiting : "";
  if (isSeated(facts.ballot)) {
    if (hasEnded(poll)) return closed ? words.closedSeated : words.fullSeated;
    return isFinal(poll) ? words.finalSeated : "";
  }
  if (closed) return words.closed;
  if (poll.status === "full" && poll.waitlist && !listHasRoom(poll)) return words.listFull;
  if (hasEnded(poll) && !listHasRoom(poll)) return words.full;
  if (!isAdmitted(facts, poll)) return words.viewOnly;
  if (poll.status === "full") return poll.waitlist ? words.listOpen : words.fullForNow;
  return seatsLeft(poll) ? "" : words.optionsFull;
}

/**
 * Says what became of the voter's last write or of their ballot, for as long as that is still so.
 * @type {(facts: Facts, poll: Poll, unsent: boolean, words: Words) => Message | null}
 */
function outcome({ attempt, ballot, news }, poll, unsent, words) {
  if (!attempt) return news && message(news === "promoted" ? "good" : "warn", words.news[news]);
  const unchanged = ballot ? `${words.lost} ${words.kept}` : words.lostNoSeat;
  switch (attempt.phase) {
    case "sending":
      return attempt.retried ? message("warn", words.retrying) : message("plain", words.sending);
    case "unknown":
      return message("warn", words.unknown);
    case "lost":
      return message("bad", unchanged);
    case "refused":
      if (attempt.checked && !stillRefused(attempt, poll)) return null;
      return message("bad", refusal(attempt, poll, words), attempt.retried ? unchanged : ballot && words.kept);
    case "done":
      return unsent ? null : message("good", success(attempt, isWaiting(ballot), words));
  }
}

/** @type {(attempt: Attempt, poll: Poll, words: Words) => string} */
function refusal({ code = "", before }, poll, words) {
  if (code === "poll_full" && before) return words.tooLateToChange;
  if (code === "poll_full" && poll.waitlist) return words.listJustFilled;
  return /** @type {Record<string, string>} */ (words.refused)[code] ?? words.failed;
}

/** @type {(attempt: Attempt, waiting: boolean, words: Words) => string} */
function success({ wanted, before }, waiting, words) {
  if (!wanted) return isWaiting(before) ? words.leftList : words.withdrawn;
  if (before) return words.changed;
  return waiting ? words.joinedList : words.seated;
}
