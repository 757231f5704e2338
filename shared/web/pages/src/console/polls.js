// @ts-check
// The console's list of polls.

import { el, fill } from "../common/dom.js";
import { kindOf } from "../common/figures.js";
import { seats, statusPill } from "../common/summary.js";
import { may } from "./access.js";
import { checkedForm, field, input } from "./forms.js";
import { PACE, livePanel } from "./requests.js";
import { words } from "./text.js";
import { card, empty, linkTo, query, title } from "./widgets.js";

/** @import { Poll, View } from "./types.js" */

// Listing reads the seat blocks of every poll on the page.
const PAGE_SIZE = 20;

/** @param {View} view */
export function pollsView(view) {
  const { key } = view.status;
  const create = el("a", { class: "button primary", href: linkTo({ view: "new" }) }, "New poll");
  return [
    el("div", { class: "view-head" }, title("Polls"), may(key, "managePoll") && create),
    may(key, "listBallots") ? list(view) : opener(view),
  ];
}

/** @param {View} view */
function list(view) {
  const cursor = view.params.get("cursor");
  const body = el("div", { class: "stack" });
  const nothing = cursor
    ? empty("No more polls", "The list ends here.")
    : empty("No polls yet", "A poll is a vote, a first-come sign-up or an appointment.");
  const panel = livePanel(view, {
    body, pace: PACE.steady,
    read: () => view.api("GET", `/v1/polls?${query({ limit: PAGE_SIZE, cursor })}`),
    draw: (/** @type {{ polls: Poll[], next?: string }} */ { polls, next }) => fill(body,
      polls.length || next ? el("ul", { class: "poll-list" }, polls.map(row)) : nothing.cloneNode(true),
      Boolean(cursor || next) && el("div", { class: "actions" },
        cursor && el("a", { class: "button", href: linkTo({ view: "polls" }) }, "First page"),
        next && el("a", { class: "button", href: linkTo({ view: "polls", cursor: next }) }, "Next page"))),
  });
  return el("section", { class: "card stack" }, panel.nodes);
}

/** @param {Poll} poll */
const row = (poll) => el("li", {}, el("a", { href: linkTo({ view: "poll", id: poll.id }) },
  el("span", {},
    el("strong", { dir: "auto" }, poll.title), " ",
    el("span", { class: "quiet small" }, `${words.kind[kindOf(poll)]} · ${poll.id}`)), " ",
  statusPill(poll, words), " ",
  el("div", { class: "taken" }, seats(poll, words))));

/** For a key that may read a poll, but not list them. */
const opener = (/** @type {View} */ view) => card("open", "Open a poll", checkedForm(view, {
  id: "open-poll",
  fields: [field("Id", input("id", { autocapitalize: "none" }), "This key can read a poll, but cannot list them.")],
  buttons: [el("button", { class: "primary" }, "Open")],
  check: ({ id }) => (id.trim() ? [] : [{ field: "id", text: "Enter the poll's id." }]),
  async send({ id }) {
    location.hash = linkTo({ view: "poll", id: id.trim() });
  },
}).node);
