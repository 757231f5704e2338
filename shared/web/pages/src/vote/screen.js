// @ts-check
// The one place that decides what the page offers, with messages.js for what it says. It is pure, and draw.js only
// copies its result.

/** @import { Poll } from "../common/types.js" */
/** @import { Words } from "../common/english.js" */
/** @import { Answer } from "./answers.js" */
/** @import { Facts } from "./facts.js" */
import { hasEnded, isLocked, kindOf, listHasRoom, maxSeats, seatsLeft } from "../common/figures.js";
import { answerOf, cleanName, differs } from "./answers.js";
import { isBarred, isPending } from "./facts.js";
import { isAdmitted, isFinal, message, notice, outcome, smallPrint } from "./messages.js";
import { at, isHeld, isSeated, isWaiting, roomFor } from "./tallies.js";

/** @typedef {{label: string, enabled: boolean}} Button */
/** @typedef {ReturnType<typeof pollScreen>} PollScreen */
/** @typedef {{dead?: {title: string, text: string}, live?: PollScreen}} Screen With neither, the page is loading. */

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
  return readFault ? { dead: readFault === "busy" ? words.crowded : words.unreachable } : {};
}

/**
 * @param {Facts} facts
 * @param {Poll} poll
 * @param {number} now
 * @param {Words} words
 */
function pollScreen(facts, poll, now, words) {
  const { ballot, attempt } = facts;
  const waiting = isWaiting(ballot);
  const hold = holdOf(facts, now, words);
  const editable = !hold?.over && mayEdit(facts, poll);
  const mayWait = waiting || (!ballot && listHasRoom(poll));
  const { answer, lostOption } = answerOn(facts, poll, editable, mayWait);
  const unsent = editable && (ballot ? differs(answerOf(ballot), answer) : answer.choices.length > 0);
  const nameFault = editable && poll.show_names && !cleanName(answer.name) ? words.nameFirst : "";
  const choiceFault = editable ? faultOfChoices(answer, poll, words) : "";
  const idle = attempt?.phase !== "sending";
  const running = poll.status !== "scheduled";
  const room = roomFor(poll, answer.choices, ballot);
  const joinsList = !ballot && mayWait && (room < answer.seats || !seatsLeft(poll));
  const asGuest = facts.pass === "guest" || (!facts.pass && Boolean(poll.guests));

  const label = joinsList ? words.joinList : castLabel(poll, answer, Boolean(ballot), words);
  const hasRoom = Boolean(ballot) || joinsList || seatsLeft(poll) > 0;
  const mayCast = editable && (!ballot || hasChoices(poll) || maxSeats(poll) > 1);
  const mayWithdraw = isSeated(ballot) ? editable : Boolean(ballot) && isAdmitted(facts, poll) && !hold?.over;
  const isTooMany = answer.choices.length > (poll.max_choices || Infinity);
  const isShort = editable && !waiting && room > 0 && room < answer.seats && !isPending(attempt);
  const warning = ((facts.pressed && !nameFault) || isTooMany ? choiceFault : "") ||
    (lostOption && attempt?.phase !== "refused" ? words.optionFilled : "");
  return {
    poll,
    ballot,
    best: facts.best,
    /** What stands in place of best times that are not there. */
    bestMissing: facts.bestFault ? words.noBestTimesYet : words.loading,
    answer,
    editable,
    unsent,
    /** Which part of the answer keeps it from being sent. */
    faulty: nameFault ? "name" : choiceFault ? "choices" : null,
    nameError: (facts.pressed && nameFault) || (attempt?.code === "bad_name" ? words.refused.bad_name : ""),
    asksName: editable && Boolean(poll.show_names),
    asksSeats: editable && maxSeats(poll) > 1,
    seatsHelp: isShort ? words.onlyRoomFor(room, joinsList) : "",
    mayChooseFull: mayWait,
    /** Whether the button says, or the voter's place implies, that they will wait for an option that is full. */
    wait: joinsList || waiting,
    /** @type {Button | null} */
    cast: mayCast ? { label, enabled: idle && running && hasRoom } : null,
    /** @type {Button | null} */
    withdraw: mayWithdraw
      ? { label: waiting ? words.leaveList : words.withdraw, enabled: idle && (running || !isSeated(ballot)) }
      : null,
    question: waiting ? words.confirmLeave : words.confirmWithdraw,
    countdown: countdown(facts, poll, now, words),
    hold,
    notice: notice(facts, poll, joinsList, words),
    outcome: warning ? message("warn", warning) : outcome(facts, poll, { editable, unsent, hold }, words),
    stale: facts.readFault === "offline" || facts.readFault === "busy" ? words[facts.readFault] : "",
    forgetful: asGuest && facts.forgetful && (editable || ballot) ? words.forgetful : "",
    offersGuest: Boolean(facts.linkFault && poll.guests && !hasEnded(poll) && facts.readFault !== "denied"),
    smallPrint: editable && !isHeld(ballot) ? smallPrint(facts, poll, words) : "",
    place: waiting && ballot?.position ? words.place(ballot.position) : "",
    /** Null while the voter has a seat and no code is free, and undefined if there is none to wait for. */
    code: isSeated(ballot) && poll.codes ? (ballot?.code ?? (facts.linkFault ? undefined : null)) : undefined,
    receiptHelp: asGuest ? (facts.forgetful ? "" : words.keepBrowser) : words.keepLink,
    /** In how many milliseconds the screen changes by the clock alone. */
    changesIn: Math.min(changesIn(poll, now), hold?.changesIn ?? Infinity),
  };
}

/** @param {Poll} poll */
const hasChoices = (poll) => Boolean(poll.options || poll.schedule);

/** @type {(poll: Poll, answer: Answer, isChange: boolean, words: Words) => string} */
function castLabel(poll, { seats }, isChange, words) {
  const kind = kindOf(poll);
  if (kind === "vote" || kind === "appointment") return (isChange ? words.change : words.cast)[kind];
  return isChange ? words.changeSeats : words.takeSeats(seats);
}

/**
 * Whether the voter may choose, even if it is too early to send or there is no room for now.
 * @type {(facts: Facts, poll: Poll) => boolean}
 */
function mayEdit(facts, poll) {
  if (!isAdmitted(facts, poll) || isBarred(facts) || hasEnded(poll)) return false;
  return !isSeated(facts.ballot) || (!isLocked(poll) && !isFinal(poll));
}

/**
 * The answer on screen. An option that has filled leaves it, unless the voter can wait for it, or may have filled it
 * themselves with a write that is not answered yet.
 * @type {(facts: Facts, poll: Poll, editable: boolean, mayWait: boolean) => {answer: Answer, lostOption: boolean}}
 */
function answerOn({ ballot, draft, attempt }, poll, editable, mayWait) {
  const stored = answerOf(ballot);
  const answer = { ...stored, ...(editable && draft?.edits) };
  const isOutOfReach = (/** @type {string} */ id) => !stored.choices.includes(id) &&
    poll.options?.some((option) => option.id === id && option.votes >= (option.capacity || Infinity));
  if (mayWait || isPending(attempt) || !poll.options || !answer.choices.some(isOutOfReach)) {
    return { answer, lostOption: false };
  }
  const left = answer.choices.filter((id) => !isOutOfReach(id));
  return { answer: { ...answer, choices: left.length ? left : stored.choices }, lostOption: true };
}

/** @type {(answer: Answer, poll: Poll, words: Words) => string} */
function faultOfChoices({ choices }, poll, words) {
  if (!hasChoices(poll)) return "";
  if (!choices.length) return words.chooseFirst;
  return poll.max_choices && choices.length > poll.max_choices ? words.tooMany(poll.max_choices, choices.length) : "";
}

/**
 * Once a hold's time is up, the page cannot tell by itself whether it was confirmed at the last moment.
 * @param {Facts} facts
 * @param {number} now
 * @param {Words} words
 */
function holdOf({ ballot, linkFault }, now, words) {
  if (!isHeld(ballot) || !ballot?.expires_at) return null;
  const left = Date.parse(ballot.expires_at) - now;
  if (left <= 0) return { text: words.holdOver, help: linkFault ? "" : words.holdChecking, over: true };
  const text = words.heldFor(Math.ceil(left / 1000), ballot.seats ?? 1);
  return { text, help: words.holdHelp, over: false, changesIn: left % 1000 || 1000 };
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
