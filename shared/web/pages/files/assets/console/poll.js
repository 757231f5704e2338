// The console's view of one poll: its seats as they fill, voter links, the ballots, and closing it.

import { insist } from "../api.js";
import { ask, el, fill, say } from "../dom.js";
import { slotGrid } from "../grid.js";
import { bestTimes, labels, seats, tally } from "../summary.js";
import { action, copyable, explain, field, linkTo, livePanel, messageBox, title, words } from "./widgets.js";

export function pollView({ api, params, signal }) {
  const id = params.get("id") ?? "";
  const path = `/v1/polls/${encodeURIComponent(id)}`;
  const heading = title(id || "Poll");
  const labelLine = el("p", { class: "labels" });
  const seatLine = el("div", { class: "seats" });
  const results = el("div", { class: "options" });
  const facts = el("dl", { class: "facts" });
  const best = el("section", { id: "best", class: "card stack", hidden: true });
  const message = messageBox();
  const closeButton = el("button", { type: "button", id: "close", class: "danger", click: action(message, close) }, "Close poll");
  const downloadButton = el("button", { type: "button", id: "download", click: action(message, download) }, "Download ballots");
  let grid;

  async function read() {
    const poll = await api("GET", path);
    return { poll, times: poll.schedule && (await api("GET", `${path}/best-times`)).times };
  }

  function draw({ poll, times }) {
    say(heading, poll.title);
    document.title = `${poll.title} · Headcount`;
    fill(labelLine, labels(poll, words));
    fill(seatLine, seats(poll, words));
    fill(facts, terms(poll).flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
    // A poll whose time has passed can be extended, so closing it for good still means something.
    closeButton.hidden = poll.status === "closed" && poll.closed_at !== poll.closes_at;
    results.hidden = !poll.options && !poll.schedule;
    best.hidden = !poll.schedule;
    if (poll.options) fill(results, poll.options.map((option) => el("div", { class: "option" }, el("span", { class: "option-text" }, tally(poll, option, words)))));
    if (!poll.schedule) return;
    if (!grid) results.replaceChildren((grid = slotGrid(poll, words)).node);
    grid.show(poll, { chosen: new Set(), editable: false });
    fill(best, bestTimes(poll, times, words));
  }

  async function close() {
    const question = { title: "Close this poll for good?", text: "No ballot can be added, changed or withdrawn afterwards, and it cannot be opened again.", yes: "Close poll", no: "Cancel" };
    if (!(await ask(question))) return;
    await insist(() => api("POST", `${path}/close`), () => message.say("No answer yet. Asking again…", "warn"));
    message.say("The poll is closed.", "good");
    closeButton.hidden = true;
    downloadButton.focus();
    panel.again();
  }

  async function download() {
    const href = URL.createObjectURL(await api("GET", `${path}/ballots.csv`, { read: (reply) => reply.blob() }));
    el("a", { href, download: `${id}-ballots.csv` }).click();
    signal.addEventListener("abort", () => URL.revokeObjectURL(href));
  }

  const body = el("div", { class: "columns" },
    el("div", { class: "stack" },
      el("section", { id: "tally", class: "card stack" }, seatLine, results),
      el("section", { class: "card stack" }, el("h2", {}, "Settings"), facts)),
    el("div", { class: "stack" },
      invitation(api, path),
      el("section", { id: "ballots", class: "card stack" }, el("h2", {}, "Ballots"), el("div", { class: "actions" }, downloadButton, closeButton), message.node),
      best));
  const panel = livePanel({ body, read, draw, fastest: 2000, slowest: 10_000, signal });
  return [el("div", {}, el("a", { class: "back", href: linkTo({ view: "polls" }) }, "‹ All polls"), labelLine, heading), ...panel.nodes];
}

function terms(poll) {
  const { schedule } = poll;
  const page = `${location.origin}/p/${poll.id}`;
  return [
    ["Id", el("code", {}, poll.id)],
    ["When full", poll.when_full === "close" ? "The last seat ends the poll" : "Changes and withdrawals go on"],
    ["Choices", poll.options && `Up to ${poll.max_choices}`],
    ["Days", schedule && `${schedule.from} to ${schedule.to}, ${schedule.day_start}–${schedule.day_end} (${schedule.time_zone})`],
    ["Opens", poll.opens_at && words.moment(poll.opens_at)],
    ["Closes", poll.closes_at && words.moment(poll.closes_at)],
    ["Results", poll.public ? el("span", {}, "Public at ", el("a", { href: page, target: "_blank" }, page)) : "For voters only"],
    ["Created", words.moment(poll.created_at)],
  ].filter(([, value]) => value);
}

function invitation(api, path) {
  const voter = el("input", { name: "voter", required: true, placeholder: "A name, email or user id", autocomplete: "off", autocapitalize: "none" });
  const message = messageBox();
  const result = el("div", { class: "stack", hidden: true });
  const submit = action(message, async () => {
    result.hidden = true;
    const { invitations: [invited], expires_at: expiry } = await api("POST", `${path}/invitations`, { body: { voters: [voter.value.trim()] } });
    const link = location.origin + invited.path;
    result.replaceChildren(
      copyable(`Link for ${invited.voter}`, link),
      el("p", { class: "quiet small" }, el("a", { href: link, target: "_blank" }, "Open it"), `. Whoever has it votes as this voter, until ${words.moment(expiry)}.`));
    result.hidden = false;
    result.querySelector("button").focus();
  });
  return el("form", { id: "invite", class: "card stack", submit },
    el("h2", {}, "Invite a voter"),
    el("div", { class: "finder" }, field("Voter", voter), el("button", { class: "primary" }, "Get link")),
    message.node, result);
}
