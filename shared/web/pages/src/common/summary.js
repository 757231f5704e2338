// @ts-check
// The parts of a poll that voters and the console both see.

/** @import { BestTime, Option, Poll, Span } from "./types.js" */
/** @import { Words } from "./english.js" */
import { serverNow } from "./api.js";
import { bar, el } from "./dom.js";
import { hasEnded, kindOf, maxSeats, roomIn, seatsLeft } from "./figures.js";

const HOUR = 3_600_000;
const NAMES_AT_FIRST = 5;

/**
 * A poll whose options are all full is shown as full, although the API calls it open.
 * @param {Poll} poll
 * @param {Words} words
 */
export function statusPill(poll, words) {
  const status = poll.status === "open" && !seatsLeft(poll) ? "full" : poll.status;
  return el("span", { class: "pill", "data-status": status }, words.status[status]);
}

/**
 * The line above a poll's title.
 * @param {Poll} poll
 * @param {Words} words
 */
export function labels(poll, words) {
  const closes = poll.closes_at && poll.status !== "closed" && words.closes(poll.closes_at);
  const time = poll.closed_at ? words.ended(poll.closed_at) : closes;
  const kind = el("span", {}, words.kind[kindOf(poll)]);
  return [statusPill(poll, words), kind, time && el("span", { class: "when" }, time)];
}

/**
 * @param {Poll} poll
 * @param {Words} words
 */
export function seats(poll, words) {
  const left = seatsLeft(poll);
  const capacity = hasEnded(poll) ? poll.capacity : poll.taken + left;
  const endedWithRoom = poll.status === "closed" || (hasEnded(poll) && poll.taken < capacity);
  const details = [
    words.seatsTaken(poll.taken, capacity),
    poll.held && words.held(poll.held),
    poll.waiting && words.waiting(poll.waiting),
  ];
  const total = maxSeats(poll) > 1 ? words.seatsWent(poll.taken) : words.tookPart(poll.taken);
  return [
    el("p", { class: "spread" },
      el("strong", {}, endedWithRoom ? total : words.seatsLeft(left)), " ",
      el("span", { class: "quiet" }, details.filter(Boolean).join(" · "))),
    bar(poll.taken, capacity),
  ];
}

/**
 * What a capped option has left, which is never more than the poll has.
 * @param {Poll} poll
 * @param {Option} option
 * @param {Words} words
 */
function roomPill(poll, option, words) {
  if (!option.capacity || poll.status === "closed") return null;
  if (!roomIn(option)) return el("span", { class: "pill", "data-status": "full" }, words.optionLeft(0));
  const left = Math.min(roomIn(option), seatsLeft(poll));
  return left > 0 && el("span", { class: "pill" }, words.optionLeft(left));
}

/**
 * An option's label, with its share of the votes or, in a booking, with how much of it is taken.
 * @param {Poll} poll
 * @param {Option} option
 * @param {Words} words
 */
export function tally(poll, option, words, mine = false) {
  const isBooking = kindOf(poll) === "booking";
  const percent = Math.round((100 * option.votes) / (poll.taken || 1));
  const figure = isBooking ? words.optionTaken(option.votes) : `${words.votes(option.votes)} · ${percent}%`;
  return [
    el("span", { class: "option-line" },
      el("bdi", {}, option.label), " ",
      mine && el("span", { class: "pill mine" }, words.yours), " ",
      roomPill(poll, option, words), " ",
      el("span", { class: "option-votes" }, figure)),
    bar(option.votes, isBooking ? Math.min(option.capacity || Infinity, poll.capacity) : poll.taken),
  ];
}

/**
 * A meeting's day, and its hours.
 * @param {Span} span
 * @param {Words} words
 */
export function meeting({ start, end }, words) {
  // On the day of a clock change, a time alone can name two instants.
  const clock = (/** @type {string} */ time) => {
    const changing = words.offset(Date.parse(time) - HOUR) !== words.offset(Date.parse(time) + HOUR);
    return changing ? `${words.clock(time)} ${words.offset(time)}` : words.clock(time);
  };
  const endDay = words.day(Date.parse(end) - 1) === words.day(start) ? "" : `${words.day(end)} `;
  return el("span", { class: "meeting" },
    el("strong", {}, words.day(start)), " ", el("span", {}, `${clock(start)} – ${endDay}${clock(end)}`));
}

/**
 * Who can come. A long list opens on request.
 * @param {BestTime} time
 * @param {Words} words
 */
function attendees({ names, available }, words) {
  if (!names?.length) return null;
  if (names.length <= NAMES_AT_FIRST + 1) return el("p", { class: "names" }, words.names(names, available));
  return el("details", { class: "names" },
    el("summary", {}, words.names(names.slice(0, NAMES_AT_FIRST), available)),
    words.names(names.slice(NAMES_AT_FIRST), available - NAMES_AT_FIRST));
}

/**
 * A list of best times, with those that have begun set apart at its end.
 * @param {Poll} poll
 * @param {BestTime[] | null} times
 * @param {Words} words
 * @param {string} missing What to say without `times`.
 */
export function bestTimes(poll, times, words, missing = words.loading) {
  const heading = el("h2", {}, words.bestTimes(poll.schedule?.duration_minutes ?? 0));
  if (!times) return [heading, el("p", { class: "quiet" }, missing)];
  const attended = times.filter(({ available }) => available > 0);
  const past = attended.filter(({ start }) => Date.parse(start) <= serverNow());
  const coming = attended.filter((time) => !past.includes(time));
  /** @type {(list: BestTime[], isPast: boolean) => HTMLElement} */
  const listOf = (list, isPast) => el("ol", { class: isPast ? "best past" : "best" }, list.map((time) =>
    el("li", { class: "spread" },
      meeting(time, words), " ",
      el("span", { class: "pill", "data-status": !isPast && time.available >= poll.taken && "open" },
        words.outOf(time.available, Math.max(time.available, poll.taken))),
      attendees(time, words))));
  const none = el("p", { class: "quiet" }, past.length ? words.allPast : words.noBestTimes);
  return [
    heading,
    coming.length ? listOf(coming, false) : none,
    ...(past.length ? [el("h3", { class: "quiet" }, words.past), listOf(past, true)] : []),
  ];
}
