// @ts-check
// The console's view of one poll. It reads the poll, and hands it to each card with what may be done to it.

import { ask, el, fill, say } from "../common/dom.js";
import { slotGrid } from "../common/grid.js";
import { labels, seats, tally } from "../common/summary.js";
import { controls } from "./access.js";
import { codesCard } from "./codes.js";
import { lookupCard, peopleCard } from "./people.js";
import { LABELS } from "./refusals.js";
import { PACE, feedback, livePanel, until } from "./requests.js";
import { inviteCard, shareCard } from "./share.js";
import { timesCard } from "./times.js";
import { count, words } from "./text.js";
import { button, card, linkTo, pollPath, title } from "./widgets.js";

/** @import { Child, BestTime, Poll, PollCard, PollState, View } from "./types.js" */

/** @param {View} view */
export function pollView(view) {
  const id = view.params.get("id") ?? "";
  const heading = title(id || "Poll");
  const [labelLine, actions] = [el("p", { class: "labels" }), el("div")];
  const body = el("div", { class: "stack poll-body" });
  /** @type {{ createdAt: string, cards: PollCard[], end: AbortController } | undefined} */
  let built;
  let figures = "";

  async function read() {
    /** @type {Poll} */
    const poll = await view.api("GET", pollPath(id));
    /** @type {BestTime[]} */
    const times = poll.schedule ? (await view.api("GET", `${pollPath(id)}/best-times`)).times : [];
    return { poll, times, can: controls(poll, view.status.key) };
  }

  /**
   * Makes the cards that suit this poll. A poll that was deleted and made again gets new ones.
   * @param {PollState} state
   */
  function build({ poll, can }) {
    built?.end.abort();
    const end = new AbortController();
    const own = until(view, end.signal);
    const changed = () => panel.again();
    const manage = manageBar(own, poll, changed);
    const people = can.people ? [peopleCard(own, poll, changed), lookupCard(own, poll)] : [];
    const main = [tallyCard(poll), ...people, settingsCard()];
    const aside = [
      poll.schedule && timesCard(own, poll, changed),
      can.share && shareCard(own, poll),
      can.edit && inviteCard(own, poll),
      can.codes && codesCard(own, poll),
    ].filter((made) => !!made);
    const column = (/** @type {PollCard[]} */ cards) => el("div", { class: "stack" }, cards.map(({ node }) => node));
    actions.replaceChildren(manage.node);
    body.replaceChildren(manage.notes, el("div", { class: "columns" }, column(main), column(aside)));
    return { createdAt: poll.created_at, cards: [manage, ...main, ...aside], end };
  }

  /** @param {PollState} state */
  function draw(state) {
    const { poll } = state;
    if (!built || built.createdAt !== poll.created_at) built = build(state);
    say(heading, poll.title);
    document.title = `${poll.title} · Headcount`;
    fill(labelLine, labels(poll, words));
    const before = figures;
    figures = `${poll.taken} ${poll.waiting}`;
    for (const { show, seatsMoved } of built.cards) {
      show?.(state);
      if (before && before !== figures) seatsMoved?.();
    }
  }

  const panel = livePanel(view, { body, read, draw, pace: PACE.quick });
  const back = el("a", { class: "back", href: linkTo({ view: "polls" }) }, "‹ All polls");
  const head = el("div", { class: "view-head poll-head" }, el("div", {}, back, labelLine, heading), actions);
  return [head, ...panel.nodes];
}

/** @type {(view: View, poll: Poll, changed: () => void) => PollCard & { notes: HTMLElement }} */
function manageBar(view, { id }, changed) {
  const outcome = feedback(view);
  const edit = el("a", { id: "edit-poll", class: "button", href: linkTo({ view: "edit", id }) }, "Edit");

  const close = button("Close poll", outcome.action(async () => {
    const text = "No ballot can be added, changed or withdrawn afterwards, and it cannot be opened again.";
    if (!(await ask({ title: "Close this poll for good?", text, yes: "Close poll", no: "Cancel" }))) return;
    await outcome.write("The poll may have been closed", "POST", `${pollPath(id)}/close`);
    outcome.report("The poll is closed.", "good");
    edit.focus();
    changed();
  }), { id: "close", class: "danger" });

  const remove = button("Delete", outcome.action(async () => {
    const text = "Its ballots, waiting list and codes go with it, and cannot be brought back.";
    if (!(await ask({ title: `Delete the poll “${id}”?`, text, yes: "Delete poll", no: "Cancel" }))) return;
    await outcome.write("The poll may have been deleted", "DELETE", pollPath(id));
    location.hash = linkTo({ view: "polls" });
  }), { id: "delete", class: "danger" });

  const node = el("div", { id: "manage", class: "actions" }, edit, close, remove);
  return {
    node, notes: outcome.node,
    show({ can }) {
      node.hidden = !can.edit;
      close.hidden = !can.close;
    },
  };
}

/** @type {(poll: Poll) => PollCard} */
function tallyCard(first) {
  const about = el("p", { class: "about", dir: "auto" });
  const seatLine = el("div", { class: "seats" });
  const options = el("div", { class: "options", hidden: !first.options });
  const grid = first.schedule && slotGrid(first, words);
  return {
    node: el("section", { id: "tally", class: "card stack" }, about, seatLine, options, grid?.node),
    show({ poll }) {
      say(about, poll.description ?? "");
      fill(seatLine, seats(poll, words));
      fill(options, (poll.options ?? []).map((option) =>
        el("div", { class: "option" }, el("span", { class: "option-text" }, tally(poll, option, words)))));
      grid?.show(poll, { chosen: new Set(), editable: false });
    },
  };
}

/** @returns {PollCard} */
function settingsCard() {
  const list = el("dl", { class: "facts" });
  return {
    node: card("settings", "Settings", list),
    show: ({ poll }) => fill(list, settings(poll).flatMap(([name, value]) =>
      (value ? [el("dt", {}, name), el("dd", {}, value)] : []))),
  };
}

/** @type {(poll: Poll) => [string, Child][]} */
function settings(poll) {
  const { schedule } = poll;
  const rules = /** @type {const} */ (["final", "codes", "show_names", "record_refusals", "notify"])
    .filter((rule) => poll[rule]);
  const guests = `Anyone with the link, up to ${count(poll.guests_per_address ?? 50, "guest")} from one address`;
  return [
    ["Id", el("code", {}, poll.id)],
    ["Seats", words.number(poll.capacity)],
    ["Waiting list", poll.waitlist ? `Up to ${words.number(poll.waitlist)}` : ""],
    ["Voters", poll.guests ? guests : "Those with a personal link"],
    ["Results", poll.public ? "Public" : "For voters only"],
    ["When full", poll.when_full === "close" ? "The last seat ends the poll" : "Changes and withdrawals go on"],
    ["Choices", poll.options && `Up to ${poll.max_choices}`],
    ["Days", schedule && `${schedule.from} to ${schedule.to}`],
    ["Hours", schedule && `${schedule.day_start}–${schedule.day_end} (${schedule.time_zone})`],
    ["Meeting", schedule && count(schedule.duration_minutes, "minute")],
    ["Opens", poll.opens_at && words.moment(poll.opens_at)],
    ["Closes", poll.closes_at && words.moment(poll.closes_at)],
    ["Rules", rules.map((rule) => LABELS[rule]).join(" · ")],
    ["Created", words.moment(poll.created_at)],
  ];
}
