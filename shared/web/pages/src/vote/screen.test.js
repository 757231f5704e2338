// Stories of one voter, told as the events of facts.js and checked on the screen that they lead to.

import assert from "node:assert/strict";
import { test } from "node:test";
import { english } from "../common/english.js";
import { seatsLeft } from "../common/figures.js";
import { answerOf } from "./answers.js";
import * as events from "./facts.js";
import { derive } from "./screen.js";

const { NEVER_CAME, NOTHING_KNOWN, afterEdit, afterRefusal, afterSend, rewritten } = events;
const words = english("en");
const NOW = Date.parse("2027-03-01T03:00:00Z");
const inSeconds = (seconds) => new Date(NOW + seconds * 1000).toISOString();

const signup = { created_at: "first", status: "open", capacity: 10, taken: 3, max_choices: 1, when_full: "close" };
const full = { ...signup, status: "full", taken: 10, closed_at: inSeconds(-5) };
const fullForNow = { ...signup, status: "full", taken: 10, when_full: "stay_open" };
const listed = { ...signup, status: "full", taken: 10, waitlist: 5, waiting: 2 };
const closed = { ...signup, status: "closed" };
const scheduled = { ...signup, status: "scheduled", taken: 0, opens_at: inSeconds(65) };
const option = (id, votes = 0, capacity) => ({ id, label: id, votes, capacity });
const vote = { ...signup, options: [option("a", 1), option("b", 2)] };
const sale = { ...vote, hold_seconds: 600, max_seats: 4, when_full: "stay_open" };
const appointment = { ...signup, max_choices: 0, schedule: {}, slots: [] };

const seat = (...choices) => ({ id: "receipt", state: "seated", choices });
const place = (position, ...choices) => ({ id: "receipt", state: "waiting", position, choices });
const hold = (seconds, ...choices) => ({ id: "receipt", state: "held", expires_at: inSeconds(seconds), choices });
const answer = (...choices) => ({ ...answerOf(null), choices });

/** The entry of a ballot, of the word for how one ended, or of null for a voter who never came. */
const entry = (of) => (typeof of === "string"
  ? { ballot: null, tag: of, ended: of }
  : { ballot: of, tag: of ? JSON.stringify({ ...of, position: 0 }) : NEVER_CAME, ended: undefined });
const afterRead = (facts, poll, own) => events.afterRead(facts, poll, own === undefined ? own : entry(own));
const opened = (poll, own = null, more = {}) => afterRead({ ...NOTHING_KNOWN, pass: "link", ...more }, poll, own);
const attempt = ({ poll, ballot, tag }, wanted) =>
  ({ poll: poll.created_at, wanted, before: { ballot, tag }, phase: "sending" });
const unanswered = (facts, wanted) => afterSend(facts, { ...attempt(facts, wanted), phase: "unknown" });
const sent = (facts, wanted) => [afterSend(facts, attempt(facts, wanted)), attempt(facts, wanted)];
const refused = (facts, wanted, code) => afterRefusal(...sent(facts, wanted), code);
const written = (facts, wanted, ballot) => events.afterWrite(...sent(facts, wanted), entry(ballot ?? "withdrawn"));
const screen = (facts, now = NOW) => derive(facts, now, words).live;
const said = (facts, now) => screen(facts, now).outcome.text;

/** The buttons, each in brackets if it cannot be pressed. */
const buttons = ({ cast, withdraw }) =>
  [cast, withdraw].filter(Boolean).map(({ label, enabled }) => (enabled ? label : `[${label}]`)).join(", ");

const soldOut = { ...signup, taken: 2, options: [option("a", 1, 1), option("b", 1, 1)] };
const stranger = { pass: null };
for (const [name, facts, offered, notice] of [
  ["a newcomer", opened(signup), "Take a seat", ""],
  ["a voter", opened(vote, seat("a")), "Change my vote, Withdraw", ""],
  ["an early voter", opened(scheduled), "[Take a seat]", ""],
  ["a watcher", opened(signup, null, stranger), "", words.viewOnly],
  ["a guest with no token yet", opened({ ...signup, guests: true }, null, stranger), "Take a seat", ""],
  ["a latecomer", opened(full), "", words.full],
  ["a winner", opened(full, seat()), "", words.fullSeated],
  ["a latecomer after a revocation", opened({ ...full, status: "open", taken: 9 }), "", words.full],
  ["a latecomer under stay_open", opened(fullForNow), "[Take a seat]", words.fullForNow],
  ["a winner under stay_open", opened(fullForNow, seat()), "Withdraw", ""],
  ["a newcomer to full options", opened(soldOut), "[Vote]", words.optionsFull],
  ["a latecomer to a list", opened(listed), "Join the waiting list", words.listOpen],
  ["a latecomer to a full list", opened({ ...listed, waiting: 5 }), "[Take a seat]", words.listFull],
  ["a winner on a full poll with a list", opened(listed, seat()), "", words.lockedSeated],
  ["a latecomer to a sale", opened({ ...full, closed_at: null, hold_seconds: 60 }), "[Take a seat]", words.fullForNow],
  ["a newcomer to full options with a list", opened({ ...soldOut, waitlist: 5 }), "Join the waiting list",
    words.optionsFullList],
  ["a hold on a full and final poll", opened({ ...vote, ...listed, final: true }, hold(9, "a")),
    "Change my vote, Withdraw", ""],
  ["a hold on a closed poll", opened({ ...vote, ...closed }, hold(9, "a")), "Withdraw", ""],
  ["a hold whose time is up", opened(vote, hold(0, "a")), "", ""],
  ["a party", opened({ ...signup, max_seats: 4 }, seat()), "Change my seats, Withdraw", ""],
  ["one whose hold expired", opened(signup, "expired"), "Take a seat", ""],
  ["a revoked voter", opened(signup, "revoked"), "", words.refused.voter_revoked],
  ["an erased voter", opened(signup, "erased"), "", words.refused.voter_erased],
  ["a final seat", opened({ ...vote, final: true }, seat("a")), "", words.finalSeated],
  ["a place on a final poll", opened({ ...vote, ...listed, final: true }, place(1, "a")),
    "Change my vote, Leave the list", ""],
  ["a place on a closed poll", opened({ ...listed, status: "closed" }, place(1)), "Leave the list",
    words.closedWaiting],
  ["a seat on a closed poll", opened(closed, seat()), "", words.closedSeated],
  ["a settled appointment", opened({ ...appointment, ...closed, chosen: {} }, seat("9")), "", words.settled],
]) {
  test(`what is offered and said to ${name}`, () => {
    assert.deepEqual([buttons(screen(facts)), screen(facts).notice.text], [offered, notice]);
  });
}

test("an unanswered write is in doubt until a read, and then gets a plain yes or no", () => {
  const facts = unanswered(opened(signup), answer());
  assert.equal(said(facts), `${words.unknown} ${words.willTell}`);
  assert.equal(said(afterRead(facts, closed)), said(facts), "the poll alone does not tell");
  assert.equal(said({ ...facts, linkFault: "expired" }), words.unknown, "without a link it will never know");
  assert.equal(said(afterRead(facts, full, seat())), words.seated(1));
  const lost = afterRead(facts, full, null);
  assert.equal(said(lost), words.lostNoSeat);
  assert.equal(said(afterRead(lost, full, seat())), words.seated(1), "the request was still on its way");
});

test("the old choice is unsent once a lost change turns out to be stored", () => {
  const changed = unanswered(afterEdit(opened(vote, seat("a")), answer("b")), answer("b"));
  const facts = afterRead(afterEdit(changed, answer("a")), vote, seat("b"));
  assert.deepEqual([screen(facts).answer.choices, said(facts)], [["a"], words.unsaved]);
});

test("a change made elsewhere is followed and named", () => {
  for (const [before, after, news] of [
    [seat("a"), seat("b"), "edited"], [seat("a"), null, "gone"], [place(1, "a"), seat("a"), "promoted"],
    [seat("a"), "withdrawn", "withdrawn"], [place(1, "a"), hold(9, "a"), "promotedToHold"],
  ]) {
    const facts = afterRead(opened(vote, before), vote, after);
    assert.deepEqual([screen(facts).answer.choices, said(facts)], [after?.choices ?? [], words.news[news]]);
  }
  assert.equal(said(afterRead(opened(listed, place(2)), listed, place(1))), "", "moving up is no news");
});

test("a confirmation is told whether or not the page saw the hold", () => {
  assert.equal(said(afterRead(opened(sale, hold(9, "a")), sale, seat("a"))), words.confirmed);
  assert.equal(said(opened(sale, seat("a"))), words.confirmed);
});

test("unsent marks are merged with those saved elsewhere, after a reload too", () => {
  const facts = afterEdit(opened(appointment, seat("8", "9", "10")), answer("9", "10", "11"));
  const elsewhere = seat("8", "9", "12");
  for (const merged of [afterRead(facts, appointment, elsewhere), opened(appointment, elsewhere, {
    draft: facts.draft,
  })]) {
    assert.deepEqual([screen(merged).answer.choices, said(merged)],
      [["9", "12", "11"], `${words.news.edited} ${words.checkFirst}`]);
  }
});

test("a write is repeated over another ballot only if it undoes nothing", () => {
  const facts = opened(appointment, { ...seat("8"), name: "Ann" });
  const marks = attempt(facts, { ...answer("9"), name: "Ann" });
  const renamed = { ...seat("8"), name: "Annie" };
  assert.deepEqual(rewritten(marks, null, renamed), { ...answer("9"), name: "Annie" });
  assert.equal(rewritten(marks, null, { ...renamed, choices: ["7"] }), undefined);
  assert.equal(rewritten(marks, null, { ...renamed, id: "another" }), undefined);
  assert.equal(rewritten({ ...marks, inDoubt: true }, null, renamed), undefined, "its marks may have been taken back");
  assert.equal(rewritten(attempt(facts, null), null, renamed), undefined);
});

test("a party is told how much room there is, and may wait for more", () => {
  const party = (poll) => screen(afterEdit(opened({ ...poll, max_seats: 4, taken: 8 }), { seats: 3 }));
  assert.deepEqual([buttons(party(signup)), party(signup).seatsHelp], ["Take 3 seats", words.onlyRoomFor(2, false)]);
  const waits = party({ ...signup, waitlist: 5 });
  assert.deepEqual([buttons(waits), waits.wait], ["Join the waiting list", true]);
});

test("a party's seats count in each tally at once", () => {
  const { poll } = screen(written(opened(vote), { ...answer("a"), seats: 3 }, { ...hold(9, "a"), seats: 3 }));
  assert.deepEqual([poll.taken, poll.held, poll.options[0].votes], [6, 3, 4]);
});

test("a hold counts down by the clock, and its end claims nothing until it is read", () => {
  const facts = written(opened(signup), answer(), hold(65));
  const { hold: shown, changesIn } = screen(facts, NOW + 300);
  assert.deepEqual([shown.text, changesIn], ["Seat held for 1:05", 700]);
  assert.deepEqual([screen(facts, NOW + 65_000).hold.text, said(facts, NOW + 65_000)], [words.holdOver, ""]);
  assert.equal(said(afterRead(facts, signup, "expired")), words.endings.expired);
});

test("corrected options keep the draft", () => {
  const corrected = { ...vote, options: [{ ...option("a"), label: "Apple" }, option("b"), option("c")] };
  assert.deepEqual(screen(afterRead(afterEdit(opened(vote), answer("a")), corrected)).answer.choices, ["a"]);
});

test("nothing chosen in a poll carries over to its namesake", () => {
  const facts = afterEdit(opened(vote), answer("a"));
  const namesake = { ...vote, created_at: "second" };
  const after = afterRead(facts, namesake, null);
  assert.deepEqual([screen(after).answer.choices, said(after)], [[], words.news.replaced]);
  assert.deepEqual(screen(opened(namesake, null, { draft: facts.draft })).answer.choices, []);
});

test("a refusal goes with its reason, and does not come back", () => {
  const open = { ...fullForNow, status: "open", taken: 9 };
  const facts = afterRead(refused(opened(open), answer(), "poll_full"), fullForNow, null);
  assert.equal(said(facts), words.refused.poll_full);
  const freed = afterRead(facts, open, null);
  assert.deepEqual([said(freed), said(afterRead(freed, fullForNow, null))], ["", ""]);

  const early = afterRead(refused(opened(signup), answer(), "poll_not_open"), scheduled, null);
  assert.deepEqual([said(early), said(early, NOW + 65_000)], [words.refused.poll_not_open, ""]);
});

test("a seated voter is not told that the last seat has gone", () => {
  assert.equal(said(refused(opened(signup, seat()), null, "poll_full")), `${words.tooLateToChange} ${words.kept}`);
});

test("a place on the list counts in no tally, and a seat handed on is not shown as free", () => {
  const facts = opened({ ...vote, taken: 9, waitlist: 5, waiting: 0 });
  const { poll, outcome, place: line } = screen(written(facts, answer("a"), place(1, "a")));
  assert.deepEqual([poll.taken, poll.waiting, poll.options[0].votes], [10, 1, 1]);
  assert.deepEqual([outcome.text, line], [words.joinedList, "You are next in line"]);

  const seated = opened({ ...fullForNow, waitlist: 5, waiting: 2 }, seat());
  assert.equal(seatsLeft(screen(written(seated, null, null)).poll), 0);
});

test("the countdown runs on the clock alone, and stays after the opening", () => {
  const facts = opened(scheduled);
  assert.deepEqual([screen(facts, NOW + 300).countdown.text, screen(facts, NOW + 300).changesIn],
    ["Opens in 1:05", 700]);
  assert.equal(screen(facts, NOW - 90_000_000).countdown.text, "Opens in 1 day 1:01:05");
  const open = screen(facts, NOW + 65_000);
  assert.deepEqual([open.countdown.text, buttons(open)], [words.openNow, "Take a seat"]);
  assert.equal(screen(opened({ ...scheduled, status: "open" })).countdown, null);
});

test("a dead link keeps the receipt, and a failed read shows what it can", () => {
  const won = opened({ ...full, codes: true }, { ...seat(), code: "X-1" });
  assert.equal(screen({ ...won, pass: null, linkFault: "expired", readFault: "denied" }).code, "X-1");
  assert.equal(screen({ ...won, readFault: "offline" }).stale, words.offline);
  const dead = (more) => derive({ ...NOTHING_KNOWN, ...more }, NOW, words).dead;
  assert.equal(dead({ ...won, pass: null, readFault: "denied" }), words.missing);
  assert.deepEqual(
    [dead({}), dead({ readFault: "offline" }), dead({ readFault: "denied" }), dead({ ...won, readFault: "missing" })],
    [undefined, words.unreachable, words.needsLink, words.missing]);
});

test("after any events, the screen claims only what the ballot bears out", () => {
  let seed = 1;
  const any = (...values) => values[(seed = (seed * 48_271) % 2_147_483_647) % values.length];
  const anyPoll = () => ({ ...vote, ...any(signup, full, fullForNow, listed, closed, scheduled, sale) });
  const anyBallot = () => any(null, "withdrawn", "expired", seat("a"), seat("b"), place(3, "a"), hold(9, "a"));
  const anyWish = (facts) => any(answer("a"), answer("b"), ...(facts.ballot ? [null] : []));
  const steps = [
    (facts) => afterRead(facts, anyPoll()),
    (facts) => afterRead(facts, anyPoll(), anyBallot()),
    (facts) => afterEdit(facts, any(answer("a"), answer("b"))),
    (facts) => unanswered(facts, anyWish(facts)),
    (facts) => refused(facts, anyWish(facts), any("poll_full", "poll_closed", "option_full")),
    (facts, wanted = anyWish(facts)) => written(facts, wanted, wanted && seat(...wanted.choices)),
  ];
  const claims = [
    ["seated", [words.seated(1), words.news.promoted, words.confirmed, words.fullSeated, words.closedSeated]],
    ["held", [words.news.promotedToHold]],
    ["waiting", [words.joinedList, words.closedWaiting]],
    [undefined, [words.lostNoSeat, words.withdrawn, words.leftList, words.news.gone, words.endings.expired]],
  ];
  const seen = new Set();
  let facts = opened(vote);
  for (let step = 0; step < 20_000; step++) {
    facts = any(...steps)(facts);
    const { notice, outcome, ballot } = screen(facts);
    for (const [state, sentences] of claims) {
      for (const sentence of sentences.filter((one) => `${notice.text} ${outcome.text}`.includes(one))) {
        assert.equal(ballot?.state, state, `step ${step}: ${sentence}`);
        seen.add(sentence);
      }
    }
  }
  assert.equal(seen.size, claims.flatMap(([, sentences]) => sentences).length, "every claim was made at least once");
});
