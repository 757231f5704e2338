// The voting page: draws what voter.js knows, and holds the choices not sent yet.

import { serverNow } from "./api.js";
import { $, ask, el, fill, say } from "./dom.js";
import { at, hasEnded, kindOf, mayCast } from "./standing.js";
import { bestTimes, labels, seats } from "./summary.js";
import { joinPoll } from "./voter.js";
import { preferred } from "./words.js";

const DAY = 86_400_000;

const words = preferred();
let state;
/** The choices on screen, while they may differ from the ballot's. */
let draft = null;
/** Why the last press of the button sent nothing. */
let complaint = "";
/** The last outcome that the voter has moved on from. */
let dismissed;
let chooser;
let alarm;

const held = () => new Set(state.ballot?.choices);
const isUnsent = () => draft !== null && (draft.size !== held().size || state.ballot?.choices.some((choice) => !draft.has(choice)));

function pick(chosen) {
  if (!state.writing) [draft, complaint, dismissed] = [chosen, "", state.outcome];
  draw();
}

/** Loads only the code that this kind of poll needs. */
async function addChooser(poll) {
  const make = poll.schedule ? (await import("./grid.js")).slotGrid : (await import("./options.js")).optionList;
  chooser = make(poll, words, pick);
  $("chooser").append(chooser.node);
  draw();
}

function draw() {
  $("loading").hidden = Boolean(state.poll || state.dead);
  $("dead").hidden = !state.dead;
  $("poll").hidden = !state.poll || Boolean(state.dead);
  if (state.dead) {
    say($("dead-title"), (document.title = words[state.dead].title));
    say($("dead-text"), words[state.dead].text);
  } else if (state.poll) {
    drawPoll(at(state.poll, serverNow()));
  }
}

function drawPoll(poll) {
  const { ballot, token, writing } = state;
  const kind = kindOf(poll);
  const active = Boolean(token) && !hasEnded(poll);
  document.body.dataset.kind = kind;
  say($("title"), (document.title = poll.title));
  fill($("labels"), labels(poll, words));
  fill($("seats"), seats(poll, words));
  say($("notice"), notice(poll), state.linkFault ? "bad" : "plain");
  say($("offline"), state.offline && words.offline);

  $("chooser").hidden = kind === "signup";
  chooser?.show(poll, { chosen: (active && draft) || held(), held: held(), editable: active });

  // The buttons stay focusable while they wait, so that the keyboard keeps its place.
  const focused = document.activeElement;
  say($("cast"), active && (ballot ? words.change[kind] : words.cast[kind]));
  say($("withdraw"), active && ballot && words.withdraw);
  $("cast").ariaDisabled = $("withdraw").ariaDisabled = writing || !mayCast(poll, ballot);
  $("cast").classList.toggle("primary", !ballot || Boolean(isUnsent()));
  say($("outcome"), ...outcome(active));
  $("send").hidden = $("cast").hidden && $("withdraw").hidden && $("outcome").hidden;
  if (focused?.hidden) $("outcome").focus();

  $("receipt").hidden = !ballot;
  if (ballot) fill($("receipt"), receipt(poll, ballot));
  $("best").hidden = !poll.schedule;
  if (poll.schedule) fill($("best"), bestTimes(poll, state.best, words));

  clearTimeout(alarm);
  const wait = Date.parse(poll.status === "scheduled" ? poll.opens_at : poll.closes_at) - serverNow();
  if (wait > 0 && wait < DAY) alarm = setTimeout(draw, wait + 1);
}

/** Says why the voter cannot simply vote, if that is so. */
function notice(poll) {
  const { ballot, token, linkFault } = state;
  if (linkFault) return `${words[linkFault].title}. ${words[linkFault].text}`;
  if (poll.status === "closed") return ballot ? words.closedSeated : words.closed;
  if (hasEnded(poll)) return ballot ? words.fullSeated : words.full;
  if (!token) return words.viewOnly;
  if (poll.status === "scheduled") return words.opens(poll.opens_at);
  return poll.status === "full" && !ballot ? words.fullForNow : "";
}

/** The text and the tone of the line beside the buttons. */
function outcome(active) {
  if (complaint) return [complaint, "warn"];
  if (!state.outcome || state.outcome === dismissed) return [active && state.ballot && isUnsent() && words.unsaved, "plain"];
  const { name, code } = state.outcome;
  if (name !== "refused") return [words[name], { sending: "plain", retrying: "warn", unknown: "bad" }[name] ?? "good"];
  const reason = words.refused[code] ?? words.failed;
  return [state.ballot ? `${reason} ${words.kept}` : reason, "bad"];
}

function receipt(poll, ballot) {
  const chosen = poll.schedule
    ? words.slots(ballot.choices.length)
    : poll.options?.filter(({ id }) => ballot.choices.includes(id)).map(({ label }) => label).join(", ");
  const lines = [
    [words.receiptNumber, el("code", {}, ballot.id)],
    [words.voter, ballot.voter],
    [words.choices, chosen],
    [words.castAt, words.moment(ballot.cast_at)],
    [words.updatedAt, ballot.updated_at !== ballot.cast_at && words.moment(ballot.updated_at)],
  ];
  return [
    el("h2", {}, words.receipt),
    el("dl", { class: "facts" }, lines.filter(([, value]) => value).flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)])),
    el("p", { class: "quiet small" }, words.keepLink),
  ];
}

function objection(chosen) {
  const { poll, ballot } = state;
  if (kindOf(poll) === "signup") return "";
  if (!chosen.size) return words.chooseFirst;
  if (chosen.size > poll.max_choices) return words.tooMany(poll.max_choices);
  return ballot && !isUnsent() ? words.unchanged : "";
}

function onChange(next) {
  const first = !state?.poll && next.poll;
  const settled = next.outcome !== state?.outcome && ["seated", "changed", "withdrawn"].includes(next.outcome?.name);
  // A later read has found out what became of a write, or of a ballot changed elsewhere.
  if (!next.writing && next.outcome === state?.outcome && next.ballot?.updated_at !== state?.ballot?.updated_at) dismissed = next.outcome;
  if (settled) draft = null;
  state = { ...next };
  // Without its code the page is of no use, and a failed import is not tried again.
  if (first && kindOf(state.poll) !== "signup") addChooser(state.poll).catch(() => setTimeout(() => location.reload(), 5000));
  draw();
}

document.documentElement.lang = words.language;
say($("loading-text"), words.loading);
const voter = joinPoll(location.pathname.split("/").at(-1), new URLSearchParams(location.hash.slice(1)).get("token"), onChange);

$("ballot").addEventListener("submit", (event) => {
  event.preventDefault();
  if ($("cast").ariaDisabled === "true") return;
  const chosen = draft ?? held();
  complaint = objection(chosen);
  if (complaint) draw();
  else voter.cast([...chosen]);
});
$("withdraw").addEventListener("click", async () => {
  if ($("withdraw").ariaDisabled === "true" || !(await ask(words.confirmWithdraw))) return;
  complaint = "";
  voter.withdraw();
});
// Another voter's link to the same poll differs only in its fragment, which loads nothing.
addEventListener("hashchange", () => location.reload());
