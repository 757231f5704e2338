// @ts-check
// Copies a screen into the document. It decides nothing.

/** @import { Ballot, Poll } from "../common/types.js" */
/** @import { Words } from "../common/english.js" */
/** @import { Answer } from "./answers.js" */
/** @import { Button, PollScreen, Screen } from "./screen.js" */
import { $, el, fill, say } from "../common/dom.js";
import { kindOf, maxSeats } from "../common/figures.js";
import { slotGrid } from "../common/grid.js";
import { bestTimes, labels, meeting, seats } from "../common/summary.js";
import { optionList } from "./options.js";
import { isHeld, isSeated, isWaiting } from "./tallies.js";

export const nameField = /** @type {HTMLInputElement} */ ($("name"));
const seatsField = /** @type {HTMLSelectElement} */ ($("seat-count"));

/** A bar that takes more of the screen's height than this, as with large text, leaves too little room. */
const TALLEST_STICKY_BAR = 0.45;

/**
 * Fills in the words that never change, and returns the function that draws a screen.
 * @param {Words} words
 * @param {(change: Partial<Answer>) => void} onEdit
 */
export function startDrawing(words, onEdit) {
  /** @type {ReturnType<typeof optionList | typeof slotGrid> | null} */
  let chooser = null;
  let chooserIsFor = "";

  document.documentElement.lang = words.language;
  const fixed = {
    "loading-text": words.loading, "name-label": words.yourName, "name-help": words.nameHelp,
    "seats-label": words.howManySeats, "as-guest": words.asGuest,
    "code-label": words.code, copy: words.copy, "chosen-label": words.chosenTime, calendar: words.addToCalendar,
  };
  for (const [id, text] of Object.entries(fixed)) say($(id), text);
  $("as-guest").setAttribute("href", location.pathname);

  new ResizeObserver(placeBar).observe($("send"));

  const onPick = (/** @type {Set<string>} */ choices) => onEdit({ choices: [...choices] });
  nameField.addEventListener("input", () => onEdit({ name: nameField.value }));
  seatsField.addEventListener("change", () => onEdit({ seats: Number(seatsField.value) }));

  /** @param {PollScreen} screen */
  function drawChooser({ poll, ballot, answer, editable, mayChooseFull }) {
    // Options and days are only ever added.
    const shape = [poll.created_at, poll.options?.length, poll.slots?.length].join();
    if (chooserIsFor !== shape) {
      chooserIsFor = shape;
      const around = { footer: $("send"), caption: poll.show_names ? $("who") : undefined };
      if (poll.schedule) chooser = slotGrid(poll, words, onPick, around);
      else chooser = poll.options ? optionList(poll, words, onPick) : null;
      $("chooser").replaceChildren(chooser?.node ?? "");
    }
    $("chooser").hidden = !chooser;
    chooser?.show(poll, { chosen: new Set(answer.choices), held: new Set(ballot?.choices), editable, mayChooseFull });
    $("who").hidden = !poll.show_names;
  }

  /** @param {Screen} screen */
  return function draw({ dead, live }) {
    const focused = document.activeElement;
    $("loading").hidden = Boolean(dead || live);
    $("dead").hidden = !dead;
    $("poll").hidden = !live;
    say($("offline"), live?.stale);
    if (dead) {
      say($("dead-title"), (document.title = dead.title));
      say($("dead-text"), dead.text);
    } else if (live) {
      drawHeading(live, words);
      drawFields(live, words);
      drawChooser(live);
      drawFooter(live, words);
      placeBar();
      drawAside(live, words);
      keepFocus(focused);
    }
  };
}

/**
 * A bar that is too tall sticks with only its caption on screen, if it has one. The style is told how much the bar
 * covers, so that no focus lands under it.
 */
function placeBar() {
  const [{ offsetHeight: height }, caption] = [$("send"), $("who")];
  const covered = height <= TALLEST_STICKY_BAR * innerHeight ? height : caption.offsetTop + caption.offsetHeight;
  $("send").style.bottom = `${covered - height}px`;
  $("ballot").style.setProperty("--bar", `${covered}px`);
}

/**
 * Moves the focus from a control that has just gone to the sentence that says why.
 * @param {Element | null} focused
 */
function keepFocus(focused) {
  if (!focused || focused === document.body || focused.closest("dialog")) return;
  if (focused.getClientRects().length && !focused.matches(":disabled")) return;
  ["outcome", "hold", "notice"].map($).find((node) => !node.hidden)?.focus({ preventScroll: true });
}

/** @type {(screen: PollScreen, words: Words) => void} */
function drawFields({ poll, answer, asksName, nameError, asksSeats, seatsHelp }, words) {
  $("name-field").hidden = !asksName;
  if (nameField.value !== answer.name) nameField.value = answer.name;
  nameField.ariaInvalid = String(Boolean(nameError));
  say($("name-error"), nameError);

  $("seats-field").hidden = !asksSeats;
  const counts = Array.from({ length: maxSeats(poll) }, (_, i) => i + 1);
  fill(seatsField, counts.map((value) => el("option", { value }, words.seats(value))));
  if (seatsField.value !== String(answer.seats)) seatsField.value = String(answer.seats);
  say($("seats-help"), seatsHelp);
}

/** @type {(screen: PollScreen, words: Words) => void} */
function drawHeading({ poll, countdown, forgetful }, words) {
  document.body.dataset.kind = kindOf(poll);
  say($("title"), (document.title = poll.title));
  say($("description"), poll.description);
  fill($("labels"), labels(poll, words));
  fill($("seats"), seats(poll, words));
  say($("forgetful"), forgetful);

  $("chosen").hidden = !poll.chosen;
  if (poll.chosen) fill($("chosen-time"), meeting(poll.chosen, words));
  $("countdown").hidden = !countdown;
  if (!countdown) return;
  $("countdown").dataset.status = countdown.over ? "open" : "scheduled";
  $("countdown").title = countdown.over ? "" : words.opens(countdown.time);
  say($("countdown-text"), countdown.text);
  say($("countdown-time"), words.deadline(countdown.time));
}

/**
 * A button that cannot be pressed stays focusable, so that the keyboard keeps its place.
 * @type {(node: HTMLElement, button: Button | null) => void}
 */
function drawButton(node, button) {
  say(node, button?.label);
  node.ariaDisabled = String(!button?.enabled);
}

/** @type {(screen: PollScreen, words: Words) => void} */
function drawFooter(screen, words) {
  say($("notice"), screen.notice.text, screen.notice.tone);
  say($("outcome"), screen.outcome.text, screen.outcome.tone);
  say($("small-print"), screen.smallPrint);
  say($("place"), screen.place);
  $("hold").hidden = !screen.hold;
  say($("hold-text"), screen.hold?.text);
  say($("hold-help"), screen.hold?.help);
  $("as-guest").hidden = !screen.offersGuest;
  $("code-box").hidden = !screen.code;
  say($("code"), screen.code);
  say($("code-coming"), screen.code === null && words.codeComing);
  drawButton($("cast"), screen.cast);
  drawButton($("withdraw"), screen.withdraw);
  $("cast").classList.toggle("primary", !screen.ballot || screen.unsent);
  $("buttons").hidden = !screen.cast && !screen.withdraw;
}

/** @type {(screen: PollScreen, words: Words) => void} */
function drawAside({ poll, ballot, best, bestMissing, receiptHelp }, words) {
  $("receipt").hidden = !ballot;
  $("receipt").classList.toggle("seated", isSeated(ballot));
  if (ballot) {
    fill($("receipt"), receipt(poll, ballot, words), receiptHelp && el("p", { class: "quiet small" }, receiptHelp));
  }
  $("best").hidden = !poll.schedule || Boolean(poll.chosen);
  if (poll.schedule) fill($("best"), bestTimes(poll, best, words, bestMissing));
}

/** @type {(poll: Poll, ballot: Ballot, words: Words) => HTMLElement[]} */
function receipt(poll, ballot, words) {
  const options = poll.options?.filter(({ id }) => ballot.choices.includes(id));
  /** @type {[string, Node | string | false | null | undefined][]} */
  const lines = [
    [words.receiptNumber, el("code", {}, ballot.id)],
    [words.name, ballot.name],
    [words.voter, !ballot.voter?.startsWith("guest:") && ballot.voter],
    [words.choices, poll.schedule ? words.slots(ballot.choices.length) : options?.map(({ label }) => label).join(", ")],
    [words.seatCount, maxSeats(poll) > 1 && words.seats(ballot.seats ?? 1)],
    [words.heldUntil, isHeld(ballot) && ballot.expires_at && words.deadline(ballot.expires_at)],
    [words.castAt, words.moment(ballot.cast_at)],
    [words.updatedAt, ballot.updated_at !== ballot.cast_at && words.moment(ballot.updated_at)],
  ];
  return [
    el("h2", {}, isWaiting(ballot) ? words.waitingReceipt : isHeld(ballot) ? words.heldReceipt : words.receipt),
    el("dl", { class: "facts" },
      lines.flatMap(([name, value]) => (value ? [el("dt", {}, name), el("dd", {}, value)] : []))),
  ];
}
