// @ts-check
// The parts of a poll that voters and the console both see.

/** @import { BestTime, Option, Poll, Span } from "./types.js" */
/** @import { Words } from "./english.js" */
import { bar, el } from "./dom.js";
import { hasEnded, kindOf, roomIn, seatsLeft } from "./figures.js";

const HOUR = 3_600_000;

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
  // A poll that ended by filling goes on as its waiting list.
  const time = poll.closed_at && !(poll.waitlist && poll.status === "full") ? words.ended(poll.closed_at) : closes;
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
  const details = [words.seatsTaken(poll.taken, capacity), poll.waiting && words.waiting(poll.waiting)];
  return [
    el("p", { class: "spread" },
      el("strong", {}, endedWithRoom ? words.tookPart(poll.taken) : words.seatsLeft(left)), " ",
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
 * An option's label, votes and share of the ballots.
 * @param {Poll} poll
 * @param {Option} option
 * @param {Words} words
 */
export function tally(poll, option, words, mine = false) {
  const percent = Math.round((100 * option.votes) / (poll.taken || 1));
  return [
    el("span", { class: "spread" },
      el("span", { class: "option-name" },
        el("bdi", {}, option.label), " ",
        mine && el("span", { class: "pill mine" }, words.yours), " ",
        roomPill(poll, option, words)),
      " ",
      el("span", { class: "option-votes" }, `${words.votes(option.votes)} · ${percent}%`)),
    bar(option.votes, poll.taken),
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
 * A list of best times. Without `times` they are still being read.
 * @param {Poll} poll
 * @param {BestTime[] | null} times
 * @param {Words} words
 */
export function bestTimes(poll, times, words) {
  const heading = el("h2", {}, words.bestTimes(poll.schedule?.duration_minutes ?? 0));
  const attended = times?.filter(({ available }) => available > 0);
  if (!attended?.length) return [heading, el("p", { class: "quiet" }, times ? words.noBestTimes : words.loading)];
  return [heading, el("ol", { class: "best" }, attended.map((time) => {
    const share = words.outOf(time.available, Math.max(time.available, poll.taken));
    return el("li", { class: "spread" },
      meeting(time, words), " ",
      el("span", { class: "pill", "data-status": time.available >= poll.taken && "open" }, share),
      time.names?.length ? el("p", { class: "names" }, words.names(time.names, time.available)) : null);
  }))];
}
