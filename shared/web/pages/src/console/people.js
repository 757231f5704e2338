// @ts-check
// Who is in a poll: those seated and those who wait, and what became of one voter's attempt.

import { ask, el, fill, saveFile } from "../common/dom.js";
import { controls } from "./access.js";
import { checkedForm, field, input } from "./forms.js";
import { PACE, feedback, livePanel, unless } from "./requests.js";
import { count, words } from "./text.js";
import { button, card, hint, pollPath, query, rowButton, rowList, tabs } from "./widgets.js";

/** @import { Ballot, Poll, PollCard, View } from "./types.js" */

const PAGE_SIZE = 25;
const LISTS = { ballots: "Seated", waitlist: "Waiting" };

/**
 * Asks, and then revokes. It resolves to whether it did.
 * @type {(view: View, poll: Poll, voter: string, outcome: ReturnType<typeof feedback>) => Promise<boolean>}
 */
async function revoke(view, poll, voter, outcome) {
  const text = "They lose their seat or their place in line, and cannot take part in this poll again.";
  if (!(await ask({ title: `Revoke ${voter}?`, text, yes: "Revoke", no: "Cancel" }))) return false;
  const path = `${pollPath(poll.id)}/revocations?${query({ voter })}`;
  await outcome.write("The voter may have been revoked", "POST", path);
  outcome.report(`Revoked ${voter}.`, "good");
  return true;
}

/** @type {(view: View, poll: Poll, changed: () => void) => PollCard} */
export function peopleCard(view, poll, changed) {
  const outcome = feedback(view);
  const canRevoke = controls(poll, view.status.key).revoke;
  /** Which list is shown, and the cursor of each page up to the one on screen. */
  let place = { list: "ballots", cursors: [""] };
  let next = "";

  /** @param {typeof place} to */
  function go(to) {
    if (to.list !== place.list) rows.replaceChildren();
    place = to;
    panel.again();
  }

  const rows = rowList(outcome.action, async (voter) => {
    if (!(await revoke(view, poll, voter, outcome))) return;
    panel.again();
    changed();
  });
  const nobody = hint("Nobody yet.");
  const earlier = button("Previous", () => go({ ...place, cursors: place.cursors.slice(0, -1) }), { id: "earlier" });
  const later = button("Next", () => next && go({ ...place, cursors: [...place.cursors, next] }), { id: "later" });
  const pager = el("div", { class: "actions" }, earlier, later);
  const panel = livePanel(view, {
    body: el("div", { class: "stack" }, rows, nobody, pager), pace: PACE.steady,
    read() {
      const page = query({ limit: PAGE_SIZE, cursor: place.cursors.at(-1) });
      return view.api("GET", `${pollPath(poll.id)}/${place.list}?${page}`);
    },
    draw(/** @type {{ ballots: Ballot[], next?: string }} */ page) {
      next = page.next ?? "";
      fill(rows, page.ballots.map((ballot) => personRow(poll, ballot, canRevoke)));
      rows.hidden = !page.ballots.length;
      nobody.hidden = !rows.hidden;
      [earlier.disabled, later.disabled] = [place.cursors.length === 1, !next];
      pager.hidden = earlier.disabled && later.disabled;
    },
  });

  const download = button("Download ballots", outcome.action(async () => {
    const sheet = await view.api("GET", `${pollPath(poll.id)}/ballots.csv`, { read: (reply) => reply.blob() });
    saveFile(sheet, `${poll.id}-ballots.csv`);
  }), { id: "download", class: "slim" });

  return {
    node: el("section", { id: "ballots", class: "card stack" },
      el("div", { class: "card-head" }, el("h2", {}, "Participants"), download),
      Boolean(poll.waitlist) && tabs("List", LISTS, place.list, (list) => go({ list, cursors: [""] })),
      outcome.node, panel.nodes),
    seatsMoved: panel.again,
  };
}

/** @type {(poll: Poll, ballot: Ballot) => string} */
function details(poll, { choices, code, cast_at: castAt }) {
  const chosen = poll.schedule
    ? count(choices.length, "slot")
    : choices.map((id) => poll.options?.find((option) => option.id === id)?.label ?? id).join(", ");
  return [chosen, code && `Code ${code}`, words.moment(castAt)].filter(Boolean).join(" · ");
}

/** @type {(poll: Poll, ballot: Ballot, canRevoke: boolean) => HTMLElement} */
function personRow(poll, ballot, canRevoke) {
  const { voter, name, position } = ballot;
  return el("li", {},
    Boolean(position) && el("span", { class: "pill" }, words.number(position ?? 0)), " ",
    el("span", { class: "grow" },
      el("strong", {}, el("bdi", {}, name ?? voter ?? "Erased voter")), " ",
      name && el("bdi", { class: "quiet small" }, voter), " ",
      el("span", { class: "quiet small line" }, details(poll, ballot))), " ",
    canRevoke && voter && rowButton("Revoke", voter, voter, "danger"));
}

/** @type {Record<string, string>} */
const OUTCOMES = {
  seated: "Has a seat",
  waiting: "Is on the waiting list",
  revoked: "Was revoked",
  poll_full: "Was refused: the poll was full",
  option_full: "Was refused: the option was full",
  poll_closed: "Was refused: the poll had closed",
};

/** @type {(view: View, poll: Poll) => PollCard} */
export function lookupCard(view, poll) {
  const outcome = feedback(view);
  const answer = el("div", { id: "attempt", class: "stack", role: "status" });

  /** @type {<Reply>(route: string, voter: string) => Promise<Reply | null>} */
  const read = (route, voter) => view.api("GET", `${pollPath(poll.id)}/${route}?${query({ voter })}`)
    .catch(unless("attempt_not_found", "ballot_not_found"));

  /** @param {string} voter */
  async function look(voter) {
    answer.replaceChildren();
    /** @type {[{ outcome: string, arrived_at?: string } | null, Ballot | null]} */
    const [attempt, ballot] = await Promise.all([read("attempt", voter), read("ballot", voter)]);
    const unknown = poll.record_refusals
      ? "Has not tried, or has withdrawn"
      : "Has no ballot. This poll does not record refusals";
    const verdict = attempt ? (OUTCOMES[attempt.outcome] ?? `Was refused (${attempt.outcome})`) : unknown;
    const onRevoke = outcome.action(async () => (await revoke(view, poll, voter, outcome)) && look(voter));
    answer.replaceChildren(el("div", { class: "note verdict" },
      el("span", { class: "grow" },
        el("strong", { class: "line" }, el("bdi", {}, voter)), " ",
        `${verdict}${ballot?.position ? `, number ${words.number(ballot.position)} in line` : ""}. `,
        el("span", { class: "quiet small line" },
          ballot ? details(poll, ballot) : attempt?.arrived_at && `Arrived ${words.moment(attempt.arrived_at)}`)),
      ballot && controls(poll, view.status.key).revoke && button("Revoke", onRevoke, { class: "danger slim" })));
  }

  const form = checkedForm(view, {
    id: "find-voter",
    fields: [field("Voter", input("voter", { autocapitalize: "none" }), "Exactly as in their link or token.")],
    buttons: [el("button", {}, "Look up")],
    check: ({ voter }) => (voter.trim() ? [] : [{ field: "voter", text: "Enter a voter." }]),
    send({ voter }) {
      outcome.report("");
      return look(voter.trim());
    },
  });
  return { node: card("lookup", "Look up a voter", form.node, answer, outcome.node) };
}
