// The console's list of polls.

import { bar, el, fill } from "../dom.js";
import { kindOf } from "../standing.js";
import { statusPill } from "../summary.js";
import { empty, linkTo, livePanel, title, words } from "./widgets.js";

// Listing reads the seat blocks of every poll on the page.
const PAGE_SIZE = 20;

export function pollsView({ api, params, signal }) {
  const cursor = params.get("cursor");
  const body = el("div", { class: "stack" });
  const create = () => el("a", { class: "button primary", href: linkTo({ view: "new" }) }, "New poll");
  const panel = livePanel({
    body, fastest: 10_000, slowest: 60_000, signal,
    read: () => api("GET", `/v1/polls?${new URLSearchParams({ limit: PAGE_SIZE, ...(cursor && { cursor }) })}`),
    draw: ({ polls, next }) => fill(body,
      polls.length
        ? el("ul", { class: "poll-list" }, polls.map(row))
        : empty(cursor ? "No more polls" : "No polls yet", "Make a vote, a first-come sign-up or an appointment, and send each voter a link."),
      Boolean(cursor || next) && el("div", { class: "actions" },
        cursor && el("a", { class: "button", href: linkTo({ view: "polls" }) }, "First page"),
        next && el("a", { class: "button", href: linkTo({ view: "polls", cursor: next }) }, "Next page"))),
  });
  return [el("div", { class: "view-head" }, title("Polls"), create()), el("section", { class: "card stack" }, panel.nodes)];
}

const row = (poll) => el("li", {},
  el("a", { href: linkTo({ view: "poll", id: poll.id }) },
    el("span", {}, el("strong", { dir: "auto" }, poll.title), " ", el("span", { class: "quiet small" }, `${words.kind[kindOf(poll)]} · ${poll.id}`)), " ",
    statusPill(poll, words), " ",
    el("span", { class: "taken" }, el("span", { class: "quiet small" }, words.seatsTaken(poll.taken, poll.capacity)), bar(poll.taken, poll.capacity))));
