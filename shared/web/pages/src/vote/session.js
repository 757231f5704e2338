// @ts-check
// One voter's visit to one poll. It decides which requests to make, holds the facts, and reports each change of them.

/** @import { Poll } from "../common/types.js" */
/** @import { Answer } from "./answers.js" */
/** @import { Attempt, Draft, Entry, Facts } from "./facts.js" */
import { Refusal, Unknown, insist, isThrottled, serverNow, serviceURL, watch } from "../common/api.js";
import { maxSeats } from "../common/figures.js";
import { cleanName } from "./answers.js";
import {
  NOTHING_KNOWN, afterEdit, afterEntry, afterRead, afterRefusal, afterSend, afterWrite, isPending, rewritten,
} from "./facts.js";
import { ballotSchedule, nextLookIn } from "./pace.js";
import { pollRequests } from "./requests.js";
import { canRemember, stored } from "./storage.js";

/** The service may answer a voter from a read that is a second old. */
const STALE = 1100;
/** These refusals say that the voter's entry is not what the page took it for. */
const ABOUT_THE_ENTRY = ["ballot_changed", "voter_revoked", "voter_erased"];

/** @type {(error: unknown) => boolean} */
const isDenial = (error) => error instanceof Refusal && (error.status === 401 || error.status === 403);

/** Passes on a fault of the page's own code. @param {unknown} error */
function asFailure(error) {
  if (error instanceof Refusal || error instanceof Unknown) return error;
  throw error;
}

/** @type {(poll: Poll, wanted: Answer, wait: boolean) => object} */
const bodyOf = (poll, { choices, name, seats }, wait) => ({
  choices,
  name: poll.show_names ? cleanName(name) : undefined,
  seats: maxSeats(poll) > 1 ? seats : undefined,
  wait: wait || undefined,
  poll_created_at: poll.created_at,
});

/**
 * @param {string} id
 * @param {string | null} linkToken The token in the page's address.
 * @param {(facts: Facts) => void} onChange
 */
export function openSession(id, linkToken, onChange) {
  const path = `/v1/polls/${id}`;
  const requests = pollRequests(path, linkToken);
  const schedule = ballotSchedule();
  /** @type {ReturnType<typeof stored<{draft: Draft | null, attempt: Attempt | null}>>} */
  const unsaved = stored("sessionStorage", `headcount unsaved ${serviceURL(path)} ${linkToken?.slice(-12) ?? ""}`);

  /** @type {Facts} */
  let facts = { ...NOTHING_KNOWN, ...unsaved.get(), forgetful: !linkToken && !canRemember() };
  /** A read that began before this may be older than the voter's last write. */
  let freshFrom = 0;
  let reads = 0;
  /** The poll as the last read gave it, in JSON. */
  let lastSeen = "";
  /** The best times may come from an older read than the slots, so a change calls for two looks at them. */
  let bestLooksDue = 0;
  const stop = new AbortController();

  /** @param {Partial<Facts>} changes */
  function update(changes) {
    const previous = facts;
    facts = { ...facts, ...changes, pass: requests.hasToken() ? (linkToken ? "link" : "guest") : null };
    const { draft, attempt } = facts;
    if (draft !== previous.draft || attempt !== previous.attempt) {
      // A reload cuts a write off, and the next page must find out what became of it.
      const cutOff = attempt && isPending(attempt) ? { ...attempt, phase: /** @type {const} */ ("unknown") } : null;
      unsaved.set(draft || cutOff ? { draft, attempt: cutOff } : null);
    }
    onChange(facts);
  }

  async function becomeGuest() {
    if (await requests.becomeGuest()) update({ forgetful: true });
  }

  /** @param {boolean} returned Whether the tab or the network has just come back. */
  async function refresh(returned) {
    const [began, mine] = [performance.now(), ++reads];
    const outdated = () => facts.attempt?.phase === "sending" || began < freshFrom || mine !== reads;
    if (requests.recallGuest() || returned) schedule.suspect();
    if (outdated()) return;
    try {
      const poll = await requests.poll();
      const isDue = !facts.linkFault && schedule.isDue(facts, poll, serverNow());
      const read = isDue ? await requests.entry().catch(asFailure) : undefined;
      if (outdated()) return;
      learn(poll, read instanceof Error ? undefined : read);
      if (read instanceof Error) throw read;
      if (poll.schedule && !poll.chosen && bestLooksDue) readBestTimes(() => began < freshFrom);
      // Getting the token now saves a round trip in the race. Later, only those who take part use up the limit.
      if (poll.status === "scheduled" && poll.guests && !linkToken && !facts.guestLimit) await becomeGuest();
      return [poll, facts.ballot];
    } catch (error) {
      if (!outdated()) readFailed(asFailure(error));
    }
  }

  /** @type {(poll: Poll, entry?: Entry) => void} */
  function learn(poll, entry) {
    const seen = JSON.stringify(poll);
    if (seen !== lastSeen) [lastSeen, bestLooksDue] = [seen, 2];
    if (entry) schedule.known(serverNow());
    // A guest's token went with the old poll, and the new one gives out its own.
    const isNewGuest = !linkToken && facts.poll?.created_at !== poll.created_at;
    update({ ...afterRead(facts, poll, entry), ...(isNewGuest && { linkFault: null }) });
  }

  /** Nothing waits for the best times, since the grid works without them. @param {() => boolean} outdated */
  async function readBestTimes(outdated) {
    bestLooksDue--;
    const read = await requests.bestTimes().catch(asFailure);
    if (outdated()) return;
    if (!(read instanceof Error)) return update({ best: read.times, bestFault: false });
    bestLooksDue ||= 1;
    update({ best: null, bestFault: true });
  }

  /** @param {Refusal | Unknown} error */
  function readFailed(error) {
    if (isDenial(error) && requests.hasToken()) return dropToken();
    if (isDenial(error) && facts.linkFault) stop.abort();
    const code = error instanceof Refusal && error.code;
    if (code === "guest_limit") return update({ guestLimit: true });
    if (isThrottled(error) || error.status >= 500) watcher.slowDown(error.retryAfter);
    // The page goes on reading whatever the fault, since a deleted poll can be made again.
    const passing = isThrottled(error) ? "busy" : "offline";
    update({ readFault: isDenial(error) ? "denied" : code === "poll_not_found" ? "missing" : passing });
  }

  /** A public poll can be shown without a token. A guest who has no ballot loses nothing by getting another. */
  function dropToken() {
    const fault = requests.dropToken();
    update({ linkFault: linkToken || facts.ballot || isPending(facts.attempt) ? fault : null });
    watcher.again();
  }

  /**
   * @param {Answer | null} wanted Null withdraws.
   * @param {boolean} wait Whether the voter agrees to wait for an option that is full.
   */
  async function write(wanted, wait = false) {
    if (!facts.poll || facts.attempt?.phase === "sending") return;
    const earlier = facts.attempt?.phase === "unknown" || facts.attempt?.phase === "lost" ? facts.attempt : null;
    await send(facts.poll, wanted, wait, earlier);
    [freshFrom, lastSeen] = [performance.now() + STALE, ""];
    watcher.again(STALE + 50);
  }

  /** @type {(poll: Poll, wanted: Answer | null, wait: boolean, earlier: Attempt | null) => Promise<void>} */
  async function send(poll, wanted, wait, earlier) {
    const { ballot, tag, ended } = facts;
    /** @type {Attempt} */
    let attempt = { poll: poll.created_at, wanted, before: { ballot, tag, ended }, phase: "sending" };
    update(afterSend(facts, attempt));
    const tryOnce = async () => {
      await becomeGuest();
      return requests.store(attempt, wanted && bodyOf(poll, wanted, wait));
    };
    const outcome = await insist(tryOnce, (error) => {
      attempt = { ...attempt, inDoubt: attempt.inDoubt || error instanceof Unknown, throttled: isThrottled(error) };
      update(afterSend(facts, attempt));
    }).catch(asFailure);
    if (!(outcome instanceof Error)) {
      schedule.known(serverNow());
      return update(afterWrite(facts, attempt, outcome));
    }

    // A refusal speaks only of the last try. An earlier one, of this write or the one before, may have been stored.
    const mayBeStored = outcome instanceof Unknown || attempt.inDoubt || earlier?.phase === "unknown";
    const unknown = () => afterSend(facts, { ...attempt, phase: "unknown" });
    if (isDenial(outcome) && requests.hasToken()) {
      update(mayBeStored ? unknown() : { attempt: null });
      return dropToken();
    }
    if (outcome instanceof Unknown) {
      schedule.suspect();
      return update(unknown());
    }
    const code = outcome.field === "name" ? "bad_name" : outcome.code;
    if (!mayBeStored && !ABOUT_THE_ENTRY.includes(code)) return update(afterRefusal(facts, attempt, code));

    const entry = await requests.entry().catch(asFailure);
    if (entry instanceof Error) {
      schedule.suspect();
      return update(mayBeStored ? unknown() : afterRefusal(facts, attempt, code));
    }
    schedule.known(serverNow());
    const hasMoved = code === "ballot_changed" && entry.tag !== tag;
    const instead = hasMoved ? rewritten(attempt, earlier, entry.ballot) : undefined;
    if (instead === undefined) return update(afterEntry(afterRefusal(facts, attempt, code), entry));
    facts = { ...facts, ...entry };
    return send(poll, instead, wait, null);
  }

  const needed = () => nextLookIn(facts, serverNow());
  const watcher = watch(refresh, { fastest: 2000, slowest: 20_000, needed, signal: stop.signal });
  return {
    edit: (/** @type {Partial<Answer>} */ change) => update(afterEdit(facts, change)),
    /** The voter has pressed the button with an answer that cannot be sent. */
    object: () => update({ pressed: true }),
    cast: write,
    withdraw: () => write(null),
    calendarFile: requests.calendarFile,
  };
}
