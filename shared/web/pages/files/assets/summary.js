// The parts of a poll that voters and the console both see.

import { bar, el } from "./dom.js";

export const kindOf = (poll) => (poll.schedule ? "appointment" : poll.options ? "vote" : "signup");

export const statusPill = (poll, words) => el("span", { class: "pill", "data-status": poll.status }, words.status[poll.status]);

/** The line above a poll's title. */
export function labels(poll, words) {
  const time = poll.closed_at ? words.ended(poll.closed_at) : poll.closes_at && poll.status !== "closed" && words.closes(poll.closes_at);
  return [statusPill(poll, words), el("span", {}, words.kind[kindOf(poll)]), time && el("span", {}, time)];
}

export function seats(poll, words) {
  const headline = poll.status === "closed" ? words.tookPart(poll.taken) : words.seatsLeft(poll.capacity - poll.taken);
  return [
    el("p", { class: "spread" }, el("strong", {}, headline), " ", el("span", { class: "quiet" }, words.seatsTaken(poll.taken, poll.capacity))),
    bar(poll.taken, poll.capacity),
  ];
}

/** An option's label, votes and share of the ballots. */
export function tally(poll, option, words, mine = false) {
  const left = option.capacity - option.votes;
  return [
    el("span", { class: "spread" },
      el("span", { class: "option-name" },
        el("bdi", {}, option.label), " ",
        mine && el("span", { class: "pill mine" }, words.yours), " ",
        option.capacity && poll.status !== "closed" && el("span", { class: "pill", "data-status": !left && "full" }, words.optionLeft(left))),
      " ",
      el("span", { class: "option-votes" }, `${words.votes(option.votes)} · ${Math.round((100 * option.votes) / (poll.taken || 1))}%`)),
    bar(option.votes, poll.taken),
  ];
}

/** A list of best times. Without `times` they are still being read. */
export function bestTimes(poll, times, words) {
  const heading = el("h2", {}, words.bestTimes(poll.schedule.duration_minutes));
  times = times?.filter(({ available }) => available > 0);
  if (!times?.length) return [heading, el("p", { class: "quiet" }, times ? words.noBestTimes : words.loading)];
  // On the day of a clock change, a time alone can name two instants.
  const clock = (time) => {
    const changing = words.offset(Date.parse(time) - 3_600_000) !== words.offset(Date.parse(time) + 3_600_000);
    return changing ? `${words.clock(time)} ${words.offset(time)}` : words.clock(time);
  };
  return [heading, el("ol", { class: "best" }, times.map(({ start, end, available }) => {
    const endDay = words.day(Date.parse(end) - 1) === words.day(start) ? "" : `${words.day(end)} `;
    return el("li", { class: "spread" },
      el("span", {}, el("strong", {}, words.day(start)), " ", el("span", {}, `${clock(start)} – ${endDay}${clock(end)}`)), " ",
      el("span", { class: "pill", "data-status": available >= poll.taken && "open" }, words.outOf(available, Math.max(available, poll.taken))));
  }))];
}
